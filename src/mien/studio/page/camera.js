// The webcam, and what to say when it cannot be had.

import { byId } from "./dom.js";

const [video, menu] = [byId("feed"), byId("device")];
const LONGEST_SIDE = 640;
const STATES = {
  off: ["The camera is off", "Its frames go only to the computer that runs mien, and are not kept."],
  asking: ["Waiting for the camera", "Allow it, if the browser asks."],
  NotAllowedError: ["Permission was refused", "Allow the camera for this page, beside the address bar."],
  NotFoundError: ["No camera was found", "Connect one, or use photos and videos under Files."],
  NotReadableError: ["The camera is busy", "Close the program that is using it."],
  ended: ["The camera was disconnected", "Connect it again, or choose another."],
  insecure: ["The browser allows no camera here", "Open this page as localhost, or over HTTPS."],
};
const changes = new EventTarget();
let attempt = 0;

export const isOn = () => Boolean(video.srcObject);
export const onCameraChange = (listener) => changes.addEventListener("change", listener);

function show(state) {
  byId("camera-state").hidden = !state;
  [byId("camera-title").textContent, byId("camera-advice").textContent] = state ?? ["", ""];
  byId("stop").disabled = !isOn();
  changes.dispatchEvent(new Event("change"));
}

function stop(state) {
  attempt += 1;
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = null;
  show(state);
}

export const stopCamera = () => isOn() && stop(STATES.off);

async function start() {
  if (!navigator.mediaDevices) return stop(STATES.insecure);
  stop(STATES.asking);
  const mine = attempt;
  try {
    const which = menu.value ? { deviceId: { exact: menu.value } } : { facingMode: "user" };
    const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 640, ...which } });
    const [track] = stream.getVideoTracks();
    if (mine !== attempt) return track.stop();
    track.addEventListener("ended", () => stop(STATES.ended));
    video.srcObject = stream;
    await video.play();
    const cameras = (await navigator.mediaDevices.enumerateDevices()).filter((d) => d.kind === "videoinput");
    menu.replaceChildren(...cameras.map((camera) => new Option(camera.label, camera.deviceId)));
    menu.value = track.getSettings().deviceId;
    if (mine === attempt) show(null);
  } catch (error) {
    if (mine !== attempt) return;
    menu.replaceChildren(new Option("Default", ""));
    stop(STATES[error.name] ?? ["The camera did not start", error.message]);
  }
}

// The picture of the moment as a JPEG, or null if there is none.
export async function snapshot() {
  if (!isOn() || !video.videoWidth) return null;
  const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  const canvas = new OffscreenCanvas(video.videoWidth * scale, video.videoHeight * scale);
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}

// Resolves when the camera has a picture that it had not shown, or after a while if none comes.
export function nextPicture() {
  return new Promise((resolve) => {
    const waiting = video.requestVideoFrameCallback?.(resolve);
    setTimeout(() => resolve(video.cancelVideoFrameCallback?.(waiting)), waiting ? 250 : 33);
  });
}

byId("start").addEventListener("click", start);
byId("stop").addEventListener("click", stopCamera);
menu.addEventListener("change", () => isOn() && start());
show(STATES.off);
