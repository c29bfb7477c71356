// Sends every ui.Form, and shows what came of it.

import { call } from "./call.js";
import { make, on, sentence, toast } from "./dom.js";
import { inputOf } from "./fields.js";
import { release } from "./morph.js";
import { refresh, visit } from "./page.js";

/** Unsent text, kept while its form is off the page. */
const drafts = new Map();
const draftKey = (box) => `${box.form.getAttribute("action")} ${box.name}`;

const fill = (template, result, escape = String) => template.replace(/\{(\w+)\}/g, (_, name) => escape(result[name]));

/** Makes the form's call, and reports whether it succeeded. */
export async function send(form, submitter) {
  if (form.hasAttribute("aria-busy")) return false;
  form.setAttribute("aria-busy", "true");
  clearRefusals(form);
  const sent = new Map([...form.querySelectorAll("input, textarea, select")].map((control) => [control, control.value]));
  try {
    const result = await call(form.getAttribute("action"), await inputOf(form, submitter));
    settle(form, sent);
    const { then, says, reveals } = form.dataset;
    if (says) toast(fill(says, result));
    if (reveals && result[reveals]) reveal(result[reveals]);
    await (then ? visit(fill(then, result, encodeURIComponent)) : refresh());
    return true;
  } catch (refusal) {
    showRefusal(form, refusal);
    return false;
  } finally {
    form.removeAttribute("aria-busy");
  }
}

/** Lets go of what was sent, but not of anything that has been typed since. */
function settle(form, sent) {
  for (const [control, value] of sent) {
    if (control.value !== value) continue;
    drafts.delete(draftKey(control));
    control.removeAttribute("data-typed");
    const startsEmpty = control.defaultValue === "" && control.type !== "checkbox" && !form.hasAttribute("data-on-change");
    if (startsEmpty || control.type === "file") control.value = "";
    else release(control);
  }
  form.closest("dialog")?.close();
}

function clearRefusals(within) {
  for (const note of within.querySelectorAll(".refusal")) note.remove();
  for (const control of within.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

function showRefusal(form, { message, fields = [] }) {
  if (form.matches(".lone") || !form.checkVisibility()) return toast(message, { bad: true });
  const controls = [...form.querySelectorAll("[data-read]:not(:disabled, [type=hidden])")];
  const names = (control) => fields.some((path) => path === control.name || /^[.[]/.test(path.replace(control.name, "")));
  const control = controls.find(names) ?? (controls.length === 1 ? controls[0] : null);
  const note = make("p", { class: "refusal", role: "alert", "data-client": "" }, sentence(message));
  if (!control) return void form.insertBefore(note, form.querySelector(":scope > .form-actions"));
  const field = control.closest(".field");
  const [subject] = message.split(/:? /, 1);
  if (subject === control.name) note.textContent = field.querySelector(".label").textContent + message.slice(subject.length);
  field.append(note);
  // A choice that sends itself shows what is so, not what was asked for.
  if (form.hasAttribute("data-on-change") && control.matches("select, [type=checkbox], [type=file]")) return form.reset();
  control.setAttribute("aria-invalid", "true");
  control.focus();
}

function reveal(secret) {
  const dialog = document.getElementById("reveal");
  const box = dialog.querySelector("input");
  box.value = secret;
  dialog.addEventListener("close", () => (box.value = ""), { once: true });
  dialog.showModal();
  box.select();
}

/** Asks a question, and resolves to whether the answer was yes. */
function confirmed(question, answer) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = answer;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

on("submit", "form[data-op]", async (form, event) => {
  event.preventDefault();
  const { submitter } = event;
  const { confirm } = form.dataset;
  if (!confirm || (await confirmed(confirm, submitter?.ariaLabel || submitter?.textContent || "Continue"))) send(form, submitter);
});

on("change", "form[data-on-change]", (form) => form.requestSubmit());
// On a closed select an arrow or a letter is a change, and would send every option on the way.
on("keydown", "form[data-on-change] select", (select, event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !/^(Arrow\w+|Page\w+|Home|End|\S)$/.test(event.key)) return;
  event.preventDefault();
  select.showPicker?.();
});
on("input", "form[data-op] .field", clearRefusals);
on("input", "form[data-op] textarea", (box) => drafts.set(draftKey(box), box.value));
on("keydown", "form[data-op] textarea", (box, event) => {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) box.form.requestSubmit();
});

document.addEventListener("drawn", () => {
  for (const box of document.querySelectorAll("form[data-op] textarea")) {
    if (box.value === box.defaultValue && drafts.has(draftKey(box))) box.value = drafts.get(draftKey(box));
  }
});

// In a [data-group], a [data-for-selected] button sends, in each ticked row, the form whose URL
// contains the attribute's value.
on("change", "[data-select-all]", (all) => {
  for (const box of all.closest("[data-group]").querySelectorAll("[data-select]")) box.checked = all.checked;
});
on("click", "[data-for-selected]", async (button) => {
  const group = button.closest("[data-group]");
  for (const box of group.querySelectorAll("[data-select]:checked")) {
    const form = box.closest("li, tr").querySelector(`[action*="${button.dataset.forSelected}"]`);
    if (box.isConnected && form && !(await send(form))) return;
  }
  for (const box of group.querySelectorAll(":checked")) box.checked = false;
});
