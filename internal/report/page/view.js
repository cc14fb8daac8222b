"use strict";

// All that the page shows follows from its address, so that a view can be sent to someone and Back returns to it.
// After the # come q, subject and result, which filter; from and to, which compare; and spec and on, which open details.

const byId = (id) => document.getElementById(id);
const matrix = byId("matrix");
const filterNames = ["q", "subject", "result", "from", "to"];

function readView(hash = location.hash) {
  return Object.fromEntries([...new URLSearchParams(hash.slice(1))].filter(([, value]) => value !== ""));
}

function go(changes, { replace = false } = {}) {
  const settings = Object.entries({ ...readView(), ...changes }).filter(([, value]) => value);
  const hash = "#" + String(new URLSearchParams(settings)).replaceAll("%2F", "/");
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  show();
}

function show() {
  if (matrix) showSpecs(readView());
  showDetails(readView());
}

const plural = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

const specs = [...document.querySelectorAll("#matrix .spec")].map((row) => ({
  row,
  subject: row.parentElement.dataset.subject,
  text: row.dataset.text.toLowerCase(),
  cells: [...row.cells].slice(1),
}));

const hasResult = (cell, view) => cell.classList.contains(view.result) && !cell.classList.contains("idle");

function chosenSpecs(view) {
  const words = (view.q ?? "").toLowerCase().split(/\s+/);
  return specs.filter((spec) => (!view.subject || spec.subject === view.subject) && words.every((word) => spec.text.includes(word)));
}

let shownFilters;

function showSpecs(view) {
  const filters = JSON.stringify(filterNames.map((name) => view[name]));
  if (filters === shownFilters) return;
  shownFilters = filters;

  const comparing = Boolean(view.from && view.to);
  for (const name of comparing ? filterNames : ["q", "subject", "result"]) {
    if (byId(name).value !== (view[name] ?? "")) byId(name).value = view[name] ?? "";
  }
  byId("compare").checked = comparing;

  const { count, status, nothing } = comparing ? compare(view) : filter(view);
  const table = comparing ? byId("changes") : matrix;
  for (const other of [matrix, byId("changes")]) other.hidden = other !== table || count === 0;
  byId("diamond")?.toggleAttribute("hidden", comparing);
  byId("shown").value = status;
  byId("nothing").hidden = count > 0;
  byId("nothing").textContent = nothing;
  setTabStop(table.querySelector("a"));
}

function filter(view) {
  const shown = new Set(chosenSpecs(view).filter((spec) => !view.result || spec.cells.some((cell) => hasResult(cell, view))));
  for (const spec of specs) spec.row.toggleAttribute("hidden", !shown.has(spec));
  for (const group of matrix.tBodies) group.toggleAttribute("hidden", !group.querySelector(".spec:not([hidden])"));
  return { count: shown.size, status: `${shown.size} of ${plural(specs.length, "spec")}`, nothing: "No spec matches these filters." };
}

function setUpFilters() {
  const form = byId("filters");
  const ran = [...byId("from").options].filter((option) => !option.matches(".idle"));
  byId("from").value = (ran.at(0) ?? byId("from").options[0]).value;
  byId("to").value = (ran.at(-1) ?? byId("to").options[0]).value;

  form.addEventListener("submit", (event) => event.preventDefault());
  // A search is one step for Back, not one for each letter.
  let typing = false;
  for (const end of ["popstate", "focusout"]) addEventListener(end, () => (typing = false));
  form.addEventListener("input", ({ target }) => {
    if (target.id === "q") {
      go({ q: target.value }, { replace: typing });
      typing = true;
    } else if (target.id === "compare" && !target.checked) {
      go({ from: "", to: "" });
    } else if (target.closest(".comparison")) {
      go({ from: byId("from").value, to: byId("to").value });
    } else {
      go({ [target.id]: target.value });
    }
  });
  form.hidden = false;
}
