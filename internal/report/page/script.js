"use strict";

const byId = (id) => document.getElementById(id);
const table = byId("matrix");
const dialog = byId("dialog");

// Details

function showDetails(anchor) {
  const article = byId(anchor);
  if (!article?.matches("article")) return;
  const copy = article.cloneNode(true);
  copy.removeAttribute("id");
  byId("details").replaceChildren(copy);
  if (!dialog.open) dialog.showModal();
  // Not the autofocus attribute, which the browser would also try as the page loads.
  byId("details").focus({ preventScroll: true });
  dialog.scrollTop = 0;
}

function setUpDetails() {
  table.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    // Safari does not focus a link on a click, and the dialog gives the focus back to whatever had it.
    link.focus();
    showDetails(link.hash.slice(1));
  });
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog) dialog.close();
  });
  showDetails(location.hash.slice(1));
}

// Filters

const versionCells = (row) => [...row.cells].slice(1);

function applyFilters() {
  const subject = byId("subject").value;
  const outcome = byId("outcome").value;
  const comparing = byId("compare").checked;
  const [from, to] = [byId("from"), byId("to")].map((select) => select.selectedIndex);
  const isShown = (column) => !comparing || column === from || column === to;

  const headers = versionCells(table.tHead.rows[0]);
  headers.forEach((header, column) => (header.hidden = !isShown(column)));
  table.classList.toggle("comparing", comparing);

  let shown = 0;
  let total = 0;
  [...table.tBodies].forEach((group, index) => {
    const [heading, ...rows] = group.rows;
    heading.cells[1].colSpan = headers.filter((header) => !header.hidden).length;
    for (const row of rows) {
      const cells = versionCells(row);
      const matches = (cell) => outcome === "" || cell.classList.contains(outcome);
      cells.forEach((cell, column) => {
        cell.hidden = !isShown(column);
        cell.classList.toggle("dimmed", !matches(cell));
      });
      row.hidden =
        (subject !== "" && Number(subject) !== index) ||
        (comparing && cells[from].dataset.behaviour === cells[to].dataset.behaviour) ||
        !cells.some((cell) => !cell.hidden && matches(cell));
    }
    const count = rows.filter((row) => !row.hidden).length;
    group.hidden = count === 0;
    shown += count;
    total += rows.length;
  });

  byId("shown").value = `${shown} of ${total} ${total === 1 ? "spec" : "specs"}`;
  byId("nothing").hidden = shown > 0;
  byId("nothing").textContent =
    comparing && subject === "" && outcome === ""
      ? "Nothing changes between these versions."
      : "No spec matches these filters.";
  setTabStop(visibleLinks(table.tHead.rows[0])[0]);
}

function setUpFilters() {
  const form = byId("filters");
  const tested = [...byId("from").options].filter((option) => !option.matches(".idle"));
  byId("from").value = tested.at(0)?.value ?? "0";
  byId("to").value = tested.at(-1)?.value ?? "0";
  form.addEventListener("change", (event) => {
    if (event.target.matches("#from, #to")) byId("compare").checked = true;
    applyFilters();
  });
  form.hidden = false;
  applyFilters();
}

// The keyboard. The table is one stop for Tab, not a thousand; the arrow keys move within it.

let tabStop;

function setTabStop(link) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = link;
  tabStop.tabIndex = 0;
}

const visibleLinks = (row) => [...row.querySelectorAll(":scope > :not([hidden]) > a")];

function linkAfterKey(link, key) {
  const cell = link.parentElement;
  const across = visibleLinks(cell.parentElement);
  const down = [...table.rows]
    .filter((row) => !row.hidden)
    .map((row) => row.cells[cell.cellIndex]?.querySelector("a"))
    .filter(Boolean);
  const step = (links, by) => links[links.indexOf(link) + by] ?? link;
  switch (key) {
    case "ArrowLeft": return step(across, -1);
    case "ArrowRight": return step(across, 1);
    case "ArrowUp": return step(down, -1);
    case "ArrowDown": return step(down, 1);
    case "Home": return across.at(0);
    case "End": return across.at(-1);
    default: return null;
  }
}

function setUpKeyboard() {
  table.querySelectorAll("a").forEach((link) => (link.tabIndex = -1));
  table.addEventListener("focusin", (event) => setTabStop(event.target));
  table.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const next = linkAfterKey(event.target, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

if (table) {
  setUpKeyboard();
  setUpFilters();
  setUpDetails();
}
