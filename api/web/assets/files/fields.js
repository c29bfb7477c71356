// Turns a form's fields into an operation's input. ui.Field names each one's reader in data-read.

import { Refusal } from "./call.js";
import { on } from "./dom.js";

/** Makes a key, such as in-review, from a name. */
const keyFrom = (name) => name.normalize("NFD").toLowerCase().replace(/\p{M}/gu, "").replace(/[^a-z0-9]+/g, "-").replace(/^[^a-z]+|-$/g, "");

/** Reads a list: an entry to a line in a box, and otherwise between commas. An entry in quotes may hold either. */
function entries(control) {
  if (control.matches("fieldset")) return [...control.querySelectorAll(":checked")].map((box) => box.value);
  const between = control.matches("textarea") ? "\n" : ",";
  const entry = new RegExp(String.raw` *("(?:[^"\\\n]|\\.)*") *(?=${between}|$)|[^${between}]+`, "g");
  return [...control.value.matchAll(entry)].map(([text, quoted]) => (quoted ? JSON.parse(quoted) : text.trim())).filter(Boolean);
}

function mapOf(pairs) {
  const seen = new Set();
  for (const [key] of pairs) {
    if (seen.has(key)) throw new Error(`“${key}” is there twice; keep one`);
    seen.add(key);
  }
  return Object.fromEntries(pairs);
}

// What is not a number is sent as it was typed, for the server to refuse in its own words.
const number = (text) => (Number.isFinite(Number(text)) && text.trim() ? Number(text) : text);

const readers = {
  text: (control) => control.value,
  number: (control) => number(control.value),
  boolean: (control) => control.checked,
  list: entries,
  numbers: (control) => entries(control).map(number),
  named: (control) => entries(control).map((name, i) => ({ key: keyFrom(name) || `stage-${i + 1}`, name })),
  json: (control) => JSON.parse(control.value),
  pairs: (control) => mapOf(JSON.parse(control.value)),
  map: (control) => mapOf(control.value.split("\n").filter((line) => line.trim()).map((line) => {
    const [key, ...value] = line.split("=");
    if (!value.length) throw new Error("write each entry as key=value");
    return [key.trim(), value.join("=").trim()];
  })),
  file: (control) => new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(control.files[0]);
  }),
};

const isEmpty = (control) => (control.matches("fieldset") ? !entries(control).length : control.value === "");

/** Sets a path such as env[0].name. */
function put(input, path, value) {
  const steps = path.match(/\[\d+\]|[^.[]+/g).map((step) => (step.startsWith("[") ? Number(step.slice(1, -1)) : step));
  const last = steps.length - 1;
  steps.slice(0, last).reduce((parent, step, i) => (parent[step] ??= typeof steps[i + 1] === "number" ? [] : {}), input)[steps[last]] = value;
}

/** Reads a form. Rows of a list that were left empty are dropped. */
export async function inputOf(form, submitter) {
  const input = {};
  for (const control of form.querySelectorAll("[data-read]:not(:disabled)")) {
    try {
      if (!isEmpty(control)) put(input, control.name, await readers[control.dataset.read](control));
      else if (control.dataset.empty) put(input, control.name, JSON.parse(control.dataset.empty));
    } catch (error) {
      throw new Refusal({ message: error.message, fields: [control.name] });
    }
    if (control.files?.length && control.dataset.nameAs) input[control.dataset.nameAs] = control.files[0].name;
  }
  if (submitter?.name) put(input, submitter.name, submitter.value);
  return JSON.parse(JSON.stringify(input, (_, value) => (Array.isArray(value) ? value.flat(0) : value)));
}

on("input", "[data-op] input", (control) => {
  control.toggleAttribute("data-typed", control.value !== "");
  for (const key of control.form.querySelectorAll(`[data-key-of="${CSS.escape(control.name)}"]:not([data-typed])`)) {
    key.value = keyFrom(control.value);
    if (key.hasAttribute("data-capitals")) key.value = key.value.replaceAll("-", "").slice(0, 3).toUpperCase();
  }
});
