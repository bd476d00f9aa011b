// Send the camera's frames to mien, one at a time so that no delay builds up, and show the answers.

import { showBars } from "./bars.js";
import { isOn, nextPicture, onCameraChange, snapshot } from "./camera.js";
import { byId, pause } from "./dom.js";
import { drawFaces, drawTimeline } from "./drawing.js";
import { chosenModel, onModelChange } from "./models.js";
import { address, whenUp } from "./server.js";
import { steadied } from "./steady.js";
import { Tables } from "./tables.js";

const SECONDS = 30;
const tables = new Tables();
let socket = null;
let runs = 0;

function show(frame, classes, whenEmpty) {
  drawFaces(byId("feed-overlay"), frame, classes, true);
  const bars = byId(document.body.dataset.view === "teach" ? "teach-bars" : "live-bars");
  showBars(bars, frame?.faces ?? [], classes, whenEmpty);
}

function connect() {
  socket?.close();
  socket = null;
  byId("teach-bars").replaceChildren();
  byId("rate").textContent = "";
  showBars(byId("live-bars"), [], [], isOn() ? "Connecting…" : "Start the camera to see expressions.");
  drawFaces(byId("feed-overlay"), null);
  if (!isOn()) return;

  // Times and ids begin again with each connection, so each has its own name in the table.
  const url = address("studio/live", { name: `camera ${runs + 1}`, model: chosenModel() });
  const mine = (socket = new WebSocket(url.href.replace(/^http/, "ws")));
  const frames = [];
  let [first, fresh] = [null, null];

  async function send() {
    await fresh;
    fresh = nextPicture();
    const picture = await snapshot();
    if (mine.readyState === WebSocket.OPEN) picture ? mine.send(picture) : send();
  }

  mine.onopen = send;
  mine.onmessage = ({ data }) => {
    if (socket !== mine) return;
    send();
    const frame = JSON.parse(data);
    if (frame.error) return show(null, [], frame.error);
    if (!first) [first, runs] = [frame, runs + 1];
    tables.add(first.header, frame.rows);
    byId("live-download").disabled = false;
    frames.push(steadied(frame, frames.at(-1)));
    while (frames[0].time < frame.time - SECONDS) frames.shift();
    show(frame, first.classes, "No face in view. Face the camera, in good light.");
    drawTimeline(byId("live-timeline"), frames, first.classes, frame.time - SECONDS, frame.time);
    const recent = frames.filter(({ time }) => time > frame.time - 2).length;
    if (frame.time > 2) byId("rate").textContent = `${Math.round(recent / 2)} frames a second`;
  };
  mine.onclose = async () => {
    if (socket !== mine) return;
    show(null, [], "There is no answer. The server may be busy, or the model unreadable.");
    await Promise.all([whenUp(), pause(1000)]);
    if (socket === mine) connect();
  };
}

onCameraChange(connect);
onModelChange(connect);
byId("live-download").addEventListener("click", () => tables.download("mien-live"));
connect();
