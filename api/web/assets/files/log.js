// Follows a lease's output into each .output while it is on show: its transcript if it has one, else
// its log. Only one call waits at a time for each, as a browser allows few connections.

import { call } from "./call.js";
import { make, on, sleep, visible } from "./dom.js";

const keptCharacters = 500_000;
const keptEntries = 2000;
const terminalCodes = /\x1b\[[0-9;?]*[ -/]*[@-~]/g;
const following = new Map();
const positions = new WeakMap();

/** Reads the next page into a pane, and returns it. */
async function read(pane, waitSeconds, signal) {
  const page = await call(pane.dataset.url, { cursor: positions.get(pane), wait_seconds: waitSeconds }, signal).catch(() => null);
  if (!page || signal.aborted) return null;
  positions.set(pane, page.position);
  const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 24;
  if (page.entries) appendEntries(pane, page.entries);
  else appendText(pane, page.text);
  pane.toggleAttribute("data-complete", page.complete);
  if (atEnd) pane.scrollTop = pane.scrollHeight;
  return page;
}

async function follow(output, signal) {
  const transcript = output.querySelector(".transcript");
  while (!signal.aborted) {
    await visible();
    const mayGetTranscript = () => !output.dataset.shows && !transcript.hasAttribute("data-complete");
    if (mayGetTranscript()) await read(transcript, 0, signal);
    const page = await read(output.querySelector(`.${output.dataset.shows ?? "log"}`), mayGetTranscript() ? 5 : 20, signal);
    if (page?.complete && !mayGetTranscript()) return;
    await sleep(page && !page.complete ? 100 : 2000);
  }
}

function appendText(pre, text) {
  if (text) pre.append(text.replace(terminalCodes, ""));
  if (pre.textContent.length > keptCharacters * 1.2) {
    pre.textContent = `[The start is left out here; cadence leases logs prints it.]\n${pre.textContent.slice(-keptCharacters)}`;
  }
}

function appendEntries(list, entries) {
  if (entries.length && !list.parentElement.dataset.shows) show(list.parentElement, "transcript");
  for (const entry of entries) {
    const text = entry.text.replace(terminalCodes, "");
    const called = entry.kind === "tool_result" && entry.call_id && [...list.querySelectorAll(`[data-call="${CSS.escape(entry.call_id)}"]`)].pop();
    const item = called || list.appendChild(itemFor(entry, text));
    if (called) called.firstChild.append(make("pre", {}, text || "No output."));
    if (entry.failed) item.classList.add("failed");
  }
  while (list.children.length > keptEntries) {
    list.firstChild.remove();
    list.toggleAttribute("data-cut", true);
  }
}

/** What was said is shown in full. The rest is folded to a line. */
function itemFor({ kind, tool, call_id: callID, at }, text) {
  const item = make("li", { class: kind, title: new Date(at).toLocaleString() });
  if (kind === "tool_call" && callID) item.dataset.call = callID;
  const heading = { prompt: "Prompt", reasoning: "Thinking", tool_call: tool || "Tool", tool_result: tool || "Result" }[kind];
  const gist = make("span", { class: "clip" }, text.slice(0, 200));
  item.append(heading ? make("details", {}, make("summary", {}, make("b", {}, heading), gist), make("pre", {}, text)) : text);
  return item;
}

function show(output, pane) {
  output.dataset.shows = pane;
  for (const button of output.querySelectorAll("[data-pane]")) button.ariaPressed = button.dataset.pane === pane;
}

function stop(output) {
  following.get(output)?.abort();
  following.delete(output);
}

function reconcile() {
  const shown = new Set([...document.querySelectorAll(".output")].filter((output) => !output.closest("details:not([open])")));
  for (const output of following.keys()) if (!shown.delete(output)) stop(output);
  for (const output of shown) {
    following.set(output, new AbortController());
    follow(output, following.get(output).signal);
  }
}

on("click", "[data-pane]", (button) => {
  const output = button.closest(".output");
  show(output, button.dataset.pane);
  stop(output);
  reconcile();
});
document.addEventListener("drawn", reconcile);
document.addEventListener("toggle", reconcile, true);
reconcile();
