// Follows a lease's log into each <pre data-log> while it is on show.

import { call } from "./call.js";
import { sleep, visible } from "./dom.js";

const keptCharacters = 500_000;
const terminalCodes = /\x1b\[[0-9;?]*[ -/]*[@-~]/g;
const following = new Map();
const positions = new WeakMap();

async function follow(pre, signal) {
  while (!signal.aborted) {
    await visible();
    const page = await call(pre.dataset.log, { cursor: positions.get(pre), wait_seconds: 20 }, signal).catch(() => null);
    if (signal.aborted) return;
    if (page) {
      positions.set(pre, page.position);
      append(pre, page.text.replace(terminalCodes, ""));
      pre.toggleAttribute("data-complete", page.complete);
    }
    if (page?.complete) return;
    await sleep(page ? 100 : 2000);
  }
}

function append(pre, text) {
  if (!text) return;
  const atEnd = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 24;
  pre.append(text);
  if (pre.textContent.length > keptCharacters * 1.2) {
    pre.textContent = `[The start is left out here; cadence leases logs prints it.]\n${pre.textContent.slice(-keptCharacters)}`;
  }
  if (atEnd) pre.scrollTop = pre.scrollHeight;
}

function reconcile() {
  const shown = new Set([...document.querySelectorAll("pre[data-log]")].filter((pre) => !pre.closest("details:not([open])")));
  for (const [pre, follower] of following) {
    if (shown.delete(pre)) continue;
    follower.abort();
    following.delete(pre);
  }
  for (const pre of shown) {
    following.set(pre, new AbortController());
    follow(pre, following.get(pre).signal);
  }
}
document.addEventListener("drawn", reconcile);
document.addEventListener("toggle", reconcile, true);
reconcile();
