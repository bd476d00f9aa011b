// The list of dropped files, which are read one after another.

import { byId, counted, make, takeDrops, takePicks } from "./dom.js";
import { chosenModel, onModelChange } from "./models.js";
import { canPlay, present } from "./player.js";
import { jsonLines, request, whenUp } from "./server.js";
import { steadied } from "./steady.js";
import { Tables } from "./tables.js";

const items = new Set();
const WELCOME = [byId("file-title").textContent, byId("file-advice").textContent];
let chosen = null;
let queue = Promise.resolve();

function summary(item) {
  if (item.error) return "error";
  if (!item.finished) return item.done ? `${Math.round(100 * item.done)}%` : "waiting";
  const people = new Set(item.frames.flatMap(({ faces }) => faces.map(({ id }) => id)));
  return people.size ? counted(people.size, "face") : "no face";
}

function update(item) {
  item.status.textContent = summary(item);
  item.status.className = item.error ? "failed" : "quiet";
  byId("files-download").disabled = ![...items].some(({ finished, header }) => finished && header);
  if (item !== chosen) return;
  const ready = item.finished && item.frames.length > 0;
  byId("file-state").hidden = ready;
  byId("file-title").textContent = item.finished ? "It could not be read" : `Reading ${item.file.name}`;
  byId("file-advice").textContent = item.error ?? "";
  byId("file-error").textContent = ready ? (item.error ?? "") : "";
  byId("file-progress").hidden = item.finished;
  item.done ? (byId("file-progress").value = item.done) : byId("file-progress").removeAttribute("value");
  if (item.finished || !item.done) present(ready ? item : null);
}

function choose(item) {
  chosen = item;
  for (const each of items) each.button.ariaCurrent = String(each === item);
  if (item) return update(item);
  [byId("file-title").textContent, byId("file-advice").textContent] = WELCOME;
  byId("file-state").hidden = false;
  byId("file-progress").hidden = byId("files-download").disabled = true;
  byId("file-error").textContent = "";
  present(null);
}

async function read(item, signal) {
  try {
    const stills = item.file.type.startsWith("image/") || !(await canPlay(item.url));
    const query = { name: item.file.name, model: chosenModel(), stills };
    const answer = await request("studio/file", query, { method: "POST", body: item.file, signal });
    for await (const { header, classes, rows, error, still, done, ...frame } of jsonLines(answer)) {
      if (signal.aborted) return;
      if (header) Object.assign(item, { header, classes });
      item.rows.push(rows);
      if (error) item.error = error;
      else item.frames.push(steadied(frame, item.frames.at(-1)));
      if (still) item.stills.push({ time: frame.time, still });
      if (done - item.done > 0.01) update(Object.assign(item, { done }));
    }
  } catch (error) {
    if (signal.aborted) return;
    // Rows that end without the server's own word on why would pass for a whole table.
    Object.assign(item, { error: error.message, header: null, frames: [] });
    whenUp();
  }
  update(Object.assign(item, { finished: true }));
}

function enqueue(item) {
  item.stopper?.abort();
  const stopper = new AbortController();
  update(Object.assign(item, { stopper, frames: [], stills: [], rows: [], done: 0, finished: false, error: null }));
  queue = queue.then(() => stopper.signal.aborted || read(item, stopper.signal));
}

function remove(item) {
  item.stopper.abort();
  URL.revokeObjectURL(item.url);
  item.button.parentElement.remove();
  items.delete(item);
  choose(chosen === item ? ([...items][0] ?? null) : chosen);
}

function add(files) {
  files.forEach((file, index) => {
    const item = { file, url: URL.createObjectURL(file), status: make("span") };
    item.button = make("button", { onclick: () => choose(item) }, make("span", {}, file.name), item.status);
    const away = make("button", { ariaLabel: `Remove ${file.name}`, onclick: () => remove(item) }, "×");
    byId("file-list").append(make("li", {}, item.button, away));
    items.add(item);
    enqueue(item);
    if (!index) choose(item);
  });
}

byId("choose").addEventListener("click", () => byId("picker").click());
takePicks(byId("picker"), add);
takeDrops(byId("viewer"), add);
onModelChange(() => items.forEach(enqueue));
byId("files-download").addEventListener("click", () => {
  const tables = new Tables();
  for (const { finished, header, rows } of items) if (finished && header) tables.add(header, rows.join(""));
  tables.download("mien-files");
});
present(null);
