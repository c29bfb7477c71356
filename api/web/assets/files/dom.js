// Small helpers that the other modules share.

/** Handles an event on any element, present or future, that matches the selector. */
export function on(type, selector, handle, options) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  }, options);
}

/** Makes an element. Text among the children stays text. */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/** Resolves once the tab is in front. Hidden tabs hold no connection, as a browser allows only six. */
export async function visible() {
  while (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Shows a passing message, with perhaps one thing to do about it. */
export function toast(message, { bad = false, label, act } = {}) {
  const note = make("div", { class: bad ? "toast bad" : "toast" }, make("span", {}, sentence(message)));
  if (act) note.appendChild(make("button", { class: "button small" }, label)).addEventListener("click", act);
  note.addEventListener("click", () => note.remove());
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), bad ? 10000 : 4000);
}
