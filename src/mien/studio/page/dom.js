// Building the page. Text is always set as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

export function takeDrops(element, receive) {
  element.addEventListener("dragover", () => element.classList.add("dropping"));
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("dropping");
    receive([...event.dataTransfer.files]);
  });
}

export function takePicks(input, receive) {
  input.addEventListener("change", () => {
    receive([...input.files]);
    input.value = "";
  });
}
