// The page's start, and the switch between its views.

import { stopCamera } from "./camera.js";
import { listExamples } from "./classes.js";
import "./files.js";
import "./inside.js";
import "./live.js";
import { listModels } from "./models.js";
import { pausePlayer, redraw } from "./player.js";
import { events, whenUp } from "./server.js";
import "./training.js";

const all = (selector) => [...document.querySelectorAll(selector)];

function showView() {
  const link = all("nav a").find(({ hash }) => hash === location.hash) ?? all("nav a")[0];
  const view = (document.body.dataset.view = link.hash.slice(1));
  for (const each of all("nav a")) each.ariaCurrent = each === link ? "page" : null;
  for (const part of all("[data-views]")) part.classList.toggle("elsewhere", !part.dataset.views.split(" ").includes(view));
  // A camera that is out of sight is not left on.
  view === "files" ? stopCamera() : pausePlayer();
  redraw();
}

function refresh() {
  listModels();
  listExamples();
}

for (const box of all(".landmarks")) {
  box.addEventListener("change", () => {
    for (const other of all(".landmarks")) other.checked = box.checked;
    redraw();
  });
}
// A file dropped beside its target would otherwise replace the page, and lose the live table.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
addEventListener("hashchange", showView);
events.addEventListener("back", refresh);
setInterval(whenUp, 3000);
showView();
refresh();
