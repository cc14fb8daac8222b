const hasFilters = (view) => filterNames.some((name) => view[name]);

// followLink keeps the filters for a link to details, and replaces them for a link to specs. A link to a section is the browser's.
function followLink(event, link) {
  const view = readView(link.hash);
  if (event.ctrlKey || event.metaKey || event.shiftKey || Object.keys(view).length === 0) return;
  event.preventDefault();
  if (view.on) {
    // Safari does not focus a link on a click, and the dialog gives the focus back to whatever had it.
    link.focus({ preventScroll: true });
    go({ spec: "", ...view });
    return;
  }
  go({ ...Object.fromEntries(filterNames.map((name) => [name, ""])), ...view });
  byId("specs").scrollIntoView();
  tabStop?.focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const [link, copy] = [event.target.closest('a[href^="#"]'), event.target.closest(".copy")];
  if (link) followLink(event, link);
  if (copy) copyCommand(copy);
});

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("#failures .story:not([open]), #untested details:not([open]), .runs details:not([open])");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});

document.documentElement.classList.add("scripted");
if (matrix) {
  setUpKeyboard();
  setUpFilters();
}
setUpDetails();
addEventListener("popstate", show);
show();
// On a reload and on Back, the browser returns to the reader's place by itself.
if (hasFilters(readView()) && performance.getEntriesByType("navigation")[0]?.type === "navigate") byId("specs")?.scrollIntoView();
