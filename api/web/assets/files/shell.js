// Dialogs, menus, the theme and the keyboard.

import { on } from "./dom.js";

// data-preset='{"name": "value"}' on an opener sets those fields of the dialog's form.
on("click", "[data-opens]", (opener) => {
  const dialog = document.getElementById(opener.dataset.opens);
  for (const [name, value] of Object.entries(JSON.parse(opener.dataset.preset ?? "{}"))) dialog.querySelector(`[name="${name}"]`).value = value;
  dialog.showModal();
});
on("click", "[data-closes]", (button) => button.closest("dialog").close());

on("click", "[data-copies]", (button) => {
  button.closest("dialog").querySelector("input").select();
  // The Clipboard API is missing on plain HTTP.
  if (!document.execCommand("copy")) return;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

on("click", "*", (target) => {
  const chose = target.closest("a, button");
  for (const menu of document.querySelectorAll("details.menu[open]")) if (chose || !menu.contains(target)) menu.open = false;
  if (chose) target.closest("#sidebar:popover-open")?.hidePopover();
});

on("click", "button[data-theme]", ({ dataset: { theme } }) => {
  document.documentElement.dataset.theme = theme;
  document.cookie = `cadence_theme=${theme}; path=/; max-age=31536000; samesite=lax`;
});

/** Moves the focus through the page's [data-item] elements. */
function step(by) {
  const items = [...document.querySelectorAll("[data-item]")];
  items[Math.max(items.indexOf(document.activeElement.closest("[data-item]")) + by, 0)]?.focus();
}

// An element with data-shortcut="c", or a pair such as "g n", is pressed or focused by those keys.
let before = "";
document.addEventListener("keydown", (event) => {
  if (event.metaKey || event.ctrlKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const menu = document.querySelector("details.menu[open]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    return menu.firstElementChild.focus();
  }
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) return void (event.key === "Escape" && event.target.blur());
  const find = (keys) => document.querySelector(`[data-shortcut="${CSS.escape(keys)}"]`);
  const target = find(`${before} ${event.key}`) ?? find(event.key);
  before = event.key;
  if (target) {
    event.preventDefault();
    if (target.matches("input, textarea, select")) target.focus();
    else target.click();
  } else if (event.key === "j" || event.key === "k") {
    step(event.key === "j" ? 1 : -1);
  }
});
