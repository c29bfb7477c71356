// The editors of ui.Rows and ui.Pairs, and selects whose choices follow other fields.

import { on } from "./dom.js";

/** Names each row's fields by its place, and fills in the field that stands for the whole. */
function settle(list) {
  const whole = list.querySelector(":scope > input");
  const rows = [...list.querySelectorAll(":scope > .list-row")];
  if (whole.dataset.read === "pairs") {
    const pairs = rows.map((row) => [...row.querySelectorAll("input, select, textarea")].map((control) => control.value));
    whole.value = JSON.stringify(pairs.filter((pair) => pair.some(Boolean)));
    return;
  }
  whole.value = !rows.length && list.hasAttribute("data-had-rows") ? "[]" : "";
  const place = new RegExp(`^(?:[^\\]]*\\]){${whole.name.split("]").length}}`);
  rows.forEach((row, i) => {
    for (const control of row.querySelectorAll("[name]")) control.name = control.name.replace(place, `${whole.name}[${i}]`);
  });
}

// Lists are settled from the outside in, before the form is read.
on("submit", "form[data-op]", (form) => form.querySelectorAll("[data-rows]").forEach(settle), true);

// Unsent text is remembered by its field's name, which in a row may come to mean another row.
on("input", ".list-row textarea", (_, event) => event.stopPropagation(), true);

on("click", "[data-adds-row]", (button) => {
  const template = button.previousElementSibling;
  const row = template.content.firstElementChild.cloneNode(true);
  template.before(row);
  row.querySelector("input, select, textarea").focus();
});

on("click", "[data-removes-row]", (button) => {
  button.closest("[data-rows]").querySelector(":scope > [data-adds-row]").focus();
  button.parentElement.remove();
});

// A row's field with data-case="x" counts only while the row's [data-switch] select is x.
on("change", "[data-switch]", (select) => {
  for (const control of select.closest(".list-row").querySelectorAll("[data-case]")) control.disabled = control.dataset.case !== select.value;
});

// A select with data-follows="a b" takes its options from data-choices, by the values of those fields.
on("change", "form[data-op] select", ({ form, name }) => {
  const changed = new Set([name]);
  for (const select of form.querySelectorAll("[data-follows]")) {
    const leaders = select.dataset.follows.split(" ");
    if (!leaders.some((leader) => changed.has(leader))) continue;
    const choices = JSON.parse(select.dataset.choices)[leaders.map((leader) => form.elements[leader].value).join(" ")] ?? [];
    const held = select.value;
    select.replaceChildren(...choices.map(({ Label, Value }) => new Option(Label, Value, false, Value === held)));
    changed.add(select.name);
  }
});
