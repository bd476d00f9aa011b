// Labels that do not flicker. Only what is shown is smoothed; the table has each frame's own.

const SECONDS = 0.2;
const LEAD = 0.08; // by which a class must beat the label to take its place

export const largest = (faces) => faces.reduce((a, b) => (a && a.box[3] >= b.box[3] ? a : b), null);

export function steadied(frame, previous) {
  const kept = previous ? Math.exp((previous.time - frame.time) / SECONDS) : 0;
  for (const face of frame.faces) {
    const before = previous?.faces.find(({ id }) => id === face.id);
    if (before) face.chances = face.chances.map((p, k) => p + kept * (before.chances[k] - p));
    const best = face.chances.indexOf(Math.max(...face.chances));
    const holds = before && face.chances[before.label] + LEAD > face.chances[best];
    face.label = holds ? before.label : best;
  }
  return frame;
}
