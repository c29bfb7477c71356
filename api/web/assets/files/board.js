// Moves cards, by dragging or by Shift and an arrow, and hands the focus to and from the drawer.

import { call } from "./call.js";
import { on, toast } from "./dom.js";
import { refresh } from "./page.js";

async function move(card, column, force = false) {
  const board = column.closest(".board").dataset;
  if (!board.move || column.contains(card)) return;
  card.setAttribute("aria-busy", "true");
  try {
    await call(board.move, { id: card.dataset.task, to_stage_id: column.dataset.stage, force });
    await refresh();
  } catch (refusal) {
    const forcible = "mayForce" in board && ["check_required", "wip_limit"].includes(refusal.code);
    toast(`${card.dataset.task} stays where it is: ${refusal.message}`, {
      bad: true, label: "Move anyway", act: forcible && (() => move(card, column, true)),
    });
  } finally {
    card.removeAttribute("aria-busy");
  }
}

let dragged = null;
function aimAt(target) {
  for (const column of document.querySelectorAll(".column")) column.toggleAttribute("data-dragging", column === target);
}
function letGo() {
  dragged?.removeAttribute("data-dragging");
  dragged = null;
  aimAt(null);
}

on("dragstart", ".card[draggable=true]", (card, event) => {
  dragged = card;
  event.dataTransfer.effectAllowed = "move";
  card.setAttribute("data-dragging", "");
});
for (const type of ["dragenter", "dragover"]) {
  on(type, ".column", (column, event) => {
    if (!dragged) return;
    event.preventDefault();
    aimAt(column);
  });
}
on("drop", ".column", (column, event) => {
  event.preventDefault();
  if (dragged) move(dragged, column);
  letGo();
});
document.addEventListener("dragend", letGo);

on("keydown", ".card", (card, event) => {
  const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if ((!across && !down) || event.altKey || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  const cardsOf = (column) => [...(column?.querySelectorAll(".card") ?? [])];
  const here = card.closest(".column");
  const row = cardsOf(here).indexOf(card);
  if (down) return cardsOf(here)[row + down]?.focus();
  const columns = [...document.querySelectorAll(".column")].filter((column) => event.shiftKey || cardsOf(column).length);
  const there = columns[columns.indexOf(here) + across];
  if (there && event.shiftKey) move(card, there);
  else (cardsOf(there)[row] ?? cardsOf(there).at(-1))?.focus();
});

let shown = null;
function followDrawer() {
  const drawer = document.querySelector(".drawer");
  const task = drawer?.dataset.task ?? null;
  if (task !== shown) (drawer ?? document.getElementById(`card-${shown}`))?.focus();
  shown = task;
}
document.addEventListener("drawn", followDrawer);
followDrawer();
