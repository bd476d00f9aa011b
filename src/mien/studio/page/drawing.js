// Boxes over a picture, and probabilities over time.

import { percent } from "./dom.js";
import { largest } from "./steady.js";

const GAP = 0.6; // seconds without a frame, which a timeline leaves empty

function cleared(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}

export function drawFaces(canvas, frame, classes, mirrored = false) {
  const { pen, width, height } = cleared(canvas);
  if (!frame) return;
  const [across, down] = frame.size;
  const scale = Math.min(width / across, height / down);
  const placeX = (x) => width / 2 + (mirrored ? -scale : scale) * (x - across / 2);
  const placeY = (y) => height / 2 + scale * (y - down / 2);
  const dotted = document.querySelector(".landmarks").checked;
  for (const { box: [x, y, w, h], label, chances, quality, points } of frame.faces) {
    const { name, colour } = classes[label];
    const [left, top] = [placeX(mirrored ? x + w : x), placeY(y)];
    pen.strokeStyle = pen.fillStyle = colour;
    pen.lineWidth = 2;
    pen.beginPath();
    pen.roundRect(left, top, scale * w, scale * h, 6);
    pen.stroke();
    const roomy = scale * w > 56;
    const text = name + (roomy ? ` ${percent(chances[label])}` : "") + (quality === "ok" ? "" : " ?");
    const size = roomy ? 14 : 10;
    pen.font = `600 ${size}px system-ui`;
    const [room, above] = [pen.measureText(text).width + 10, Math.max(0, top - size - 11)];
    const start = Math.min(left - 1, width - room);
    pen.beginPath();
    pen.roundRect(start, above, room, size + 8, 5);
    pen.fill();
    pen.fillStyle = "#000";
    pen.fillText(text, start + 5, above + size + 2);
    pen.fillStyle = "#00ffd0";
    for (let i = 0; dotted && i < points.length; i += 2) {
      pen.fillRect(placeX(points[i]) - 1, placeY(points[i + 1]) - 1, 2, 2);
    }
  }
}

// The index of the last frame that is no later than `time`.
export function frameAt(frames, time) {
  let [low, high] = [0, frames.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    [low, high] = frames[middle].time <= time + 1e-3 ? [middle, high] : [low, middle - 1];
  }
  return low;
}

// The largest face's probabilities, stacked, with a line at `now` if it is given.
export function drawTimeline(canvas, frames, classes, start, end, now) {
  const { pen, width, height } = cleared(canvas);
  for (let x = 0; frames.length && x < width; x += 2) {
    const time = start + ((end - start) * x) / width;
    const frame = frames[frameAt(frames, time)];
    const face = time + 1e-3 >= frame.time && time - frame.time < GAP && largest(frame.faces);
    let top = height;
    (face ? face.chances : []).forEach((chance, k) => {
      pen.fillStyle = classes[k].colour;
      pen.fillRect(x, (top -= chance * height), 2, chance * height + 0.5);
    });
  }
  if (now === undefined) return;
  const x = ((now - start) / (end - start)) * width;
  pen.fillStyle = "#fff";
  pen.fillRect(x - 2, 0, 4, height);
  pen.fillStyle = "#000";
  pen.fillRect(x - 1, 0, 2, height);
}
