// Requests to mien, and the banner for when it is gone.

import { byId, pause } from "./dom.js";

export const events = new EventTarget();

export function address(path, query = {}) {
  const url = new URL(path, document.baseURI);
  url.hash = "";
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  return url;
}

const isUp = () => fetch(address("health")).then((answer) => answer.ok, () => false);
let checking = null;

// Resolves once the server answers, and shows the banner for as long as it does not.
export function whenUp() {
  checking ??= (async () => {
    while (!(await isUp())) {
      byId("gone").hidden = false;
      await pause(1000);
    }
    if (!byId("gone").hidden) events.dispatchEvent(new Event("back"));
    byId("gone").hidden = true;
    checking = null;
  })();
  return checking;
}

export async function request(path, query, options) {
  const answer = await fetch(address(path, query), options).catch((error) => {
    if (error.name === "AbortError") throw error;
    whenUp();
    throw new Error("The server did not take it. It may have stopped, or the file is too large.");
  });
  if (answer.ok) return answer;
  const problem = await answer.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server refused it (${answer.status}).`);
}

export const ask = async (...parts) => (await request(...parts)).json();

export async function* jsonLines(answer) {
  const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
