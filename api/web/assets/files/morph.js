// Makes the page match a newer copy of itself while touching as little as it can, so that focus,
// scroll, selection and typing all survive.
//
//   data-keep    the element's content belongs to a script
//   data-client  a script added the element, so the server's copy lacks it

const clientAttributes = new Set(["open", "aria-invalid", "aria-busy", "data-dragging", "data-typed"]);

/** Siblings with the same key are the same thing, in order. */
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const name = ["id", "action", "data-field", "name"].map((attribute) => node.getAttribute(attribute)).find(Boolean);
  return `${node.nodeName} ${name ?? node.classList[0]}`;
}

const isTick = (control) => control.type === "checkbox" || control.type === "radio";
const stateOf = (control) => (isTick(control) ? "checked" : "value");

function servedState(control) {
  if (control.options) return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0])?.value ?? "";
  return isTick(control) ? control.defaultChecked : control.defaultValue;
}

/** Hands a control back to the server: the next refresh may overwrite what it holds now. */
export function release(control) {
  if (control.options) for (const option of control.options) option.defaultSelected = option.selected;
  else if (isTick(control)) control.defaultChecked = control.checked;
  else control.defaultValue = control.value;
}

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  const isControl = old.matches("input:not([type=file]), textarea, select");
  const held = isControl && old[stateOf(old)];
  const edited = isControl && held !== servedState(old);
  morphAttributes(old, fresh);
  morphChildren(old, fresh);
  if (!isControl) return;
  const wanted = edited ? held : servedState(old);
  if (old[stateOf(old)] !== wanted) old[stateOf(old)] = wanted;
}

function morphAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (clientAttributes.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  const isServed = (node) => !node.hasAttribute?.("data-client");
  const spare = Map.groupBy([...old.childNodes].filter(isServed), keyOf);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(keyOf(child))?.shift(), child]);
  // Moving an element blurs it and resets its scroll, so what has gone is removed first, and text
  // moves around elements rather than the other way.
  for (const node of [...spare.values()].flat()) node.remove();
  let previous = null;
  for (const [match, child] of pairs) {
    if (match) morph(match, child);
    const node = match ?? child;
    const next = previous ? previous.nextSibling : old.firstChild;
    let ahead = next;
    while (ahead && ahead !== node && (ahead.nodeType !== Node.ELEMENT_NODE || !isServed(ahead))) ahead = ahead.nextSibling;
    if (ahead !== node) old.insertBefore(node, next);
    previous = node;
  }
}
