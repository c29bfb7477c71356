// Loads a task's commits and diff when asked, and then leaves them as they are: a verdict is for the
// commit that the person read, whatever has been pushed since.

import { on, toast } from "./dom.js";
import { fetchPage } from "./page.js";

on("click", "[data-loads-changes]", async (button) => {
  const holder = button.closest("[data-changes]");
  if (holder.hasAttribute("aria-busy")) return;
  holder.setAttribute("aria-busy", "true");
  const changes = await fetchPage(holder.dataset.changes).then(({ fresh }) => fresh.querySelector(".changes"), () => null);
  holder.removeAttribute("aria-busy");
  if (changes) holder.replaceChildren(changes);
  else toast("the changes could not be loaded", { bad: true });
});

on("submit", ".drawer form[data-op]", (form) => {
  const shown = document.querySelector(".drawer .changes")?.dataset.commit;
  if (shown && form.elements.commit) form.elements.commit.value = shown;
}, true);

document.addEventListener("drawn", () => {
  const changes = document.querySelector(".drawer .changes[data-commit]");
  const tip = changes?.closest("[data-tip]").dataset.tip;
  changes?.classList.toggle("overtaken", tip !== changes.dataset.tipThen && tip !== changes.dataset.commit);
});
