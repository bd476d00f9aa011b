// The choice of model.

import { byId } from "./dom.js";
import { ask } from "./server.js";

const menu = byId("model");
const TITLES = new Map([["bundled", "Bundled"], ["given", "From --model"]]);

export const chosenModel = () => menu.value || null;
export const isTrained = (name) => Boolean(name) && !TITLES.has(name);
export const onModelChange = (listener) => menu.addEventListener("change", listener);

export async function listModels(wanted = menu.value) {
  const [before, shelf] = [menu.value, await ask("v1/models")];
  menu.replaceChildren(...shelf.models.map((name) => new Option(TITLES.get(name) ?? name, name)));
  menu.value = shelf.models.includes(wanted) ? wanted : shelf.default;
  if (menu.value !== before) menu.dispatchEvent(new Event("change"));
}
