// Switches each ui.When on or off to match the control that it names, and unfolds a refused field.

import { on } from "./dom.js";

function applyVariants(within) {
  for (const group of within.querySelectorAll("fieldset[data-when]")) {
    const control = group.form.querySelector(`[name="${CSS.escape(group.dataset.when)}"]`);
    group.disabled = !group.dataset.is.split(" ").includes(control.value);
  }
}

on("change", "form[data-op]", applyVariants);
document.addEventListener("drawn", () => applyVariants(document));
applyVariants(document);

new MutationObserver((changes) => {
  for (const { target } of changes) {
    const fold = target.hasAttribute("aria-invalid") && target.closest(".fold:not([open])");
    if (!fold) continue;
    fold.open = true;
    target.focus();
  }
}).observe(document.body, { subtree: true, attributeFilter: ["aria-invalid"] });
