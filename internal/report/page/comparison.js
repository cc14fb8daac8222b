// Two versions side by side, in a table of their own. Only results that say something of their version are compared.

function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const markOf = (cell) => cell.classList[0];

function nameOfChange(before, after) {
  const [was, is] = [markOf(before), markOf(after)];
  const broken = (mark) => ["failed", "accepted", "known-issue"].includes(mark);
  if (was === is) return "Something else was seen";
  if (broken(is) && !broken(was)) return `Regression: ${was} → ${is}`;
  if (broken(was) && is === "present") return `Fixed: ${was} → ${is}`;
  return `${was} → ${is}`;
}

function spelledOut(cell) {
  const { title, hash } = cell.firstElementChild;
  const words = element("span", "words", element("b", "", markOf(cell)), title.slice(title.indexOf(":") + 1));
  const link = element("a", "", cell.querySelector(".mark").cloneNode(true), words);
  link.href = hash;
  link.tabIndex = -1;
  return element("td", markOf(cell), link);
}

function compare(view) {
  const [corner, ...headings] = matrix.tHead.rows[0].cells;
  const titles = [view.from, view.to];
  const [from, to] = titles.map((title) => [...byId("from").options].findIndex((option) => option.value === title));
  const refusal = (why) => ({ count: 0, status: "Nothing was compared", nothing: `${why} There is nothing to compare.` });

  const unknown = titles.find((_, side) => [from, to][side] < 0);
  if (unknown) return refusal(`This report has no Kubernetes ${unknown}.`);
  const idle = [...new Set([from, to])].filter((column) => headings[column].matches(".idle"));
  if (idle.length > 0) {
    return refusal(idle.map((column) => `${byId("from").options[column].value} was not run (${headings[column].dataset.why}).`).join(" "));
  }
  if (from === to) return refusal("These are the same version.");

  const chosen = chosenSpecs(view).filter(({ cells }) => !view.result || hasResult(cells[from], view) || hasResult(cells[to], view));
  const comparable = chosen.filter(({ cells }) => cells[from].dataset.variant && cells[to].dataset.variant);
  const changed = comparable.filter(({ cells }) => cells[from].dataset.variant !== cells[to].dataset.variant);

  const head = element("tr", "", ...[corner, headings[from], headings[to]].map((heading) => heading.cloneNode(true)));
  head.cells[1].querySelector("b").prepend("From ");
  head.cells[2].querySelector("b").prepend("To ");
  head.querySelectorAll("a").forEach((link) => (link.tabIndex = -1));
  const rows = changed.map(({ row, cells }) => {
    const name = row.cells[0].cloneNode(true);
    name.append(element("span", "change", nameOfChange(cells[from], cells[to])));
    return element("tr", "spec", name, spelledOut(cells[from]), spelledOut(cells[to]));
  });
  byId("changes").replaceChildren(element("thead", "", head), element("tbody", "", ...rows));

  const left = chosen.length - comparable.length;
  return {
    count: changed.length,
    status:
      `From ${view.from} to ${view.to}: ${plural(changed.length, "change")} in ${plural(comparable.length, "spec")}` +
      (left > 0 ? `. Not compared, for want of a result on both: ${plural(left, "spec")}` : ""),
    nothing:
      chosen.length === 0 ? "No spec matches these filters."
      : comparable.length === 0 ? "No spec has a result on both versions. There is nothing to compare."
      : `Nothing changes in the ${plural(comparable.length, "spec")} with a result on both versions.`,
  };
}
