// Show one file with its overlay: a photo, a video, or stills of a video that the browser cannot play.

import { showBars } from "./bars.js";
import { byId } from "./dom.js";
import { drawFaces, drawTimeline, frameAt } from "./drawing.js";

const [film, still, seek, play] = ["film", "still", "seek", "play"].map(byId);
let item = null;
let playing = false;
let lastTick = 0;
let position = 0;

const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;
const length = () => item.frames.at(-1).time ?? 0;

export function redraw() {
  const frame = item?.frames[frameAt(item.frames, position)];
  drawFaces(byId("file-overlay"), frame, item?.classes);
  const whenEmpty = frame ? "No face was found here." : "Faces appear here.";
  showBars(byId("file-bars"), frame?.faces ?? [], item?.classes, whenEmpty);
  byId("clock").textContent = frame && length() ? `${clock(position)} of ${clock(length())}` : "";
  if (!frame) return;
  const picture = item.stills[frameAt(item.stills, position)]?.still;
  if (picture && still.src !== picture) still.src = picture;
  seek.value = position;
  seek.ariaValueText = clock(position);
  drawTimeline(byId("file-timeline"), item.frames, item.classes, 0, length(), position);
}

function setPlaying(wanted) {
  [playing, lastTick] = [wanted, performance.now()];
  play.textContent = playing ? "Pause" : "Play";
  if (!playing) return film.pause();
  if (position >= length()) moveTo(0);
  if (!film.hidden) film.play().catch(() => setPlaying(false));
  requestAnimationFrame(tick);
}

export const pausePlayer = () => setPlaying(false);

function tick() {
  if (!playing) return;
  const now = performance.now();
  position = Math.min(length(), film.hidden ? position + (now - lastTick) / 1000 : film.currentTime);
  lastTick = now;
  redraw();
  position < length() && !film.ended ? requestAnimationFrame(tick) : setPlaying(false);
}

function moveTo(time) {
  position = Math.max(0, Math.min(time, length()));
  if (!film.hidden) film.currentTime = position;
  redraw();
}

export function present(shown) {
  setPlaying(false);
  [item, position] = [shown, 0];
  film.hidden = !item || item.stills.length > 0;
  still.hidden = !item || !film.hidden;
  play.hidden = byId("transport").hidden = !item || !length();
  film.hidden ? film.removeAttribute("src") : (film.src = item.url);
  film.load();
  seek.max = item ? length() : 0;
  redraw();
}

export function canPlay(url) {
  return new Promise((resolve) => {
    const probe = Object.assign(document.createElement("video"), { muted: true, preload: "auto", src: url });
    probe.onloadeddata = () => resolve(probe.videoWidth > 0);
    probe.onerror = () => resolve(false);
    setTimeout(resolve, 3000, false);
  });
}

play.addEventListener("click", () => setPlaying(!playing));
seek.addEventListener("input", () => moveTo(Number(seek.value)));
addEventListener("resize", redraw);
