// Each face's label and probability bars.

import { make, percent } from "./dom.js";

const MOST = 4;

function bar({ name, colour }, chance) {
  const fill = make("i");
  Object.assign(fill.style, { width: percent(chance), background: colour });
  const track = make("div", { className: "track" }, fill);
  return make("div", { className: "bar" }, make("span", {}, name), track, make("span", {}, percent(chance)));
}

export function showBars(container, faces, classes, whenEmpty) {
  const cards = faces.slice(0, MOST).map(({ id, label, chances, quality }) => {
    const doubts = quality === "ok" ? "" : `: ${quality.replaceAll(";", ", ").replace("_", " ")}`;
    return make(
      "div",
      { className: "face" },
      make("h3", {}, classes[label].name),
      make("p", { className: "quiet" }, `Face ${id}${doubts}`),
      ...chances.map((chance, k) => bar(classes[k], chance)),
    );
  });
  if (faces.length > MOST) cards.push(make("p", { className: "empty" }, `and ${faces.length - MOST} more`));
  container.replaceChildren(...(cards.length ? cards : [make("p", { className: "empty" }, whenEmpty)]));
}
