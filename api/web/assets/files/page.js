// Every page is live and every link is followed in place: both fetch a page and morph into it.
// Afterwards the document gets a "drawn" event.

import { call } from "./call.js";
import { on, sleep, visible } from "./dom.js";
import { morph } from "./morph.js";

const leastMillisecondsBetweenRefreshes = 400;
let loading = null;
let watching = null;
let drawnPath = location.pathname;

/** Goes to a page of this site. */
export function visit(url, { replace = false } = {}) {
  history[replace || new URL(url, location).href === location.href ? "replaceState" : "pushState"](null, "", url);
  return refresh({ moved: true });
}

/** Fetches a page. Any other answer, such as an attachment, may hold users' markup, and reads as an empty page. */
export async function fetchPage(url, signal = undefined) {
  const response = await fetch(url, { headers: { Accept: "text/html" }, signal });
  const isPage = response.headers.get("Content-Type")?.startsWith("text/html");
  return { response, fresh: new DOMParser().parseFromString(isPage ? await response.text() : "", "text/html") };
}

/** Draws the present URL again. A later call takes over from an earlier one. */
export async function refresh({ moved = false } = {}) {
  loading?.abort();
  const mine = (loading = new AbortController());
  try {
    const { response, fresh } = await fetchPage(location.href, mine.signal);
    // While the server is away, the page stays as it is, with whatever has been typed in it.
    if (response.status >= 500 && !moved) return;
    if (fresh.body.dataset.version !== document.body.dataset.version) return leave(moved);
    if (response.redirected) history.replaceState(null, "", response.url);
    draw(fresh);
  } catch (error) {
    if (!mine.signal.aborted) showConnection("offline");
    if (!(error instanceof DOMException || error instanceof TypeError)) throw error;
  } finally {
    if (loading === mine) loading = null;
  }
}

/** The server was upgraded or the sign-in has ended. Neither is worth losing a draft for. */
function leave(moved) {
  // A change of password ends the sign-in, and its answer brings the new one.
  if (!moved && document.querySelector("form[aria-busy]")) return;
  const typing = [...document.querySelectorAll("[data-op] textarea")].some((box) => box.value !== box.defaultValue);
  if (moved || !typing) location.reload();
  else showConnection("stale");
}

function draw(fresh) {
  const focusedID = document.activeElement.getAttribute("id");
  const watched = document.body.dataset.watch;
  document.title = fresh.title;
  morph(document.body, fresh.body);
  if (drawnPath !== location.pathname) document.querySelector(".content")?.scrollTo(0, 0);
  drawnPath = location.pathname;
  if (focusedID && document.activeElement === document.body) document.getElementById(focusedID)?.focus();
  if (document.body.dataset.watch !== watched) watching?.abort();
  document.dispatchEvent(new Event("drawn"));
}

function showConnection(state) {
  document.documentElement.dataset.connection = state;
}

// Each refresh starts after the next wait has been sent, so that no change falls between them.
async function stayLive() {
  let cursor;
  for (let stale = false; ; stale = true) {
    await visible();
    watching = new AbortController();
    const changed = call(document.body.dataset.watch, { cursor, wait_seconds: 25 }, watching.signal).catch(() => null);
    while (loading) await sleep(50);
    if (stale) await refresh();
    cursor = (await changed)?.cursor;
    const failed = cursor === undefined && !watching.signal.aborted;
    if (document.documentElement.dataset.connection !== "stale") showConnection(failed ? "offline" : "live");
    await sleep(failed ? 2000 : leastMillisecondsBetweenRefreshes);
  }
}

on("click", "a[href]", (link, event) => {
  // A link that a person or a worker wrote need not lead to a page.
  if (link.closest(".prose")) link.target = "_blank";
  const elsewhere = link.origin !== location.origin || link.target || link.hasAttribute("download") || link.hash;
  if (elsewhere || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(link.href);
});

// A form with data-filter keeps the URL's query in step with its fields.
function filter(form, event) {
  if (event.type === "submit") event.preventDefault();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
  clearTimeout(filter.timer);
  filter.timer = setTimeout(() => visit(form.getAttribute("action") + (query && `?${query}`), { replace: true }), 150);
}
on("input", "form[data-filter]", filter);
on("submit", "form[data-filter]", filter);

addEventListener("popstate", () => refresh({ moved: true }));
document.addEventListener("visibilitychange", () => watching?.abort());
stayLive();
