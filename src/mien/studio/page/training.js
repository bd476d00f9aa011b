// Training on the recorded examples, and its outcome.

import { byId, counted, make, percent } from "./dom.js";
import { chosenModel, isTrained, listModels, onModelChange } from "./models.js";
import { address, ask, request } from "./server.js";

const [button, verdict] = [byId("train"), byId("verdict")];

function confusionTable({ classes, confusion }) {
  const head = make("tr", {}, make("td"), ...classes.map((name) => make("th", { scope: "col" }, name)), make("th", {}, "right"));
  const rows = confusion.map((counts, k) => {
    const total = counts.reduce((a, b) => a + b) || 1;
    const cells = counts.map((count, j) => {
      const cell = make("td", {}, String(count));
      const colour = j === k ? "var(--accent)" : "var(--alarm)";
      cell.style.background = `color-mix(in srgb, ${colour} ${(45 * count) / total}%, var(--well))`;
      return cell;
    });
    return make("tr", {}, make("th", { scope: "row" }, classes[k]), ...cells, make("td", {}, percent(counts[k] / total)));
  });
  return make("table", {}, make("caption", {}, "Rows are what was recorded; columns, what it was read as."), head, ...rows);
}

function say(text, failed = false) {
  verdict.textContent = text;
  verdict.className = failed ? "failed" : "";
  byId("confusion").replaceChildren();
}

button.addEventListener("click", async () => {
  button.disabled = true;
  say("Training…");
  try {
    const result = await ask("studio/train", { method: byId("method").value }, { method: "POST" });
    await listModels(result.model);
    const skipped = result.skipped ? ` (${result.skipped} had no clear face)` : "";
    say(`Trained on ${counted(result.faces, "example")}${skipped}, and now in use. ${result.verdict}`);
    if (result.evaluation) byId("confusion").append(confusionTable(result.evaluation));
  } catch (error) {
    say(error.message, true);
  }
  button.disabled = false;
});

byId("model-delete").addEventListener("click", async () => {
  const name = chosenModel();
  if (!confirm(`Delete the model ${name}?`)) return;
  await request("studio/model", { name }, { method: "DELETE" }).then(() => listModels(), (e) => say(e.message, true));
});

onModelChange(() => {
  say("");
  byId("trained").hidden = !isTrained(chosenModel());
  byId("model-download").href = address("studio/model", { name: chosenModel() });
});
