// A table is one stop for Tab, not a thousand; the arrow keys move within it.

let tabStop;

function setTabStop(link) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = link;
  if (tabStop) tabStop.tabIndex = 0;
}

function linkAfterKey(link, key) {
  const cell = link.parentElement;
  const across = [...cell.parentElement.querySelectorAll("a")];
  const down = [...link.closest("table").rows]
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
  const frame = matrix.parentElement;
  matrix.querySelectorAll("a").forEach((link) => (link.tabIndex = -1));
  frame.addEventListener("focusin", ({ target }) => target.matches("a") && setTabStop(target));
  frame.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !event.target.matches("a")) return;
    const next = linkAfterKey(event.target, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}
