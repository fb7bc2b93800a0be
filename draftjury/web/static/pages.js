"use strict";
// Sorting, finding, and tying evidence to its place in a draft. Every page can be read without this.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function sortBy(heading) {
  const table = heading.closest("table");
  const isNumber = heading.classList.contains("n");
  const flipped = { ascending: "descending", descending: "ascending" }[heading.getAttribute("aria-sort")];
  const order = flipped ?? heading.dataset.first ?? (isNumber ? "descending" : "ascending");
  const sign = order === "ascending" ? 1 : -1;
  const words = new Intl.Collator(undefined, { numeric: true });
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.dataset.value ?? cell.textContent.trim();
    return { row, key: isNumber ? parseFloat(text.replace("−", "-").replaceAll(",", "")) : text };
  });
  // Rows without a figure go last, whichever way the column is sorted.
  const byFigure = (a, b) => isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) || 0;
  keyed.sort(isNumber ? byFigure : (a, b) => sign * words.compare(a.key, b.key));
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  for (const other of all("[aria-sort]", table)) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
}

for (const heading of all("[data-sortable] thead th:not([data-unsorted])")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}

for (const field of all("[data-filter]")) {
  field.addEventListener("input", () => {
    for (const row of document.getElementById(field.dataset.filter).tBodies[0].rows) {
      row.hidden = !row.querySelector("th").textContent.toLowerCase().includes(field.value.trim().toLowerCase());
    }
  });
}

const marksOf = ({ hash, dataset }) => all(`${hash} [data-spans~="${dataset.span}"]`);

function paint(name, quotes) {
  for (const mark of all(`mark.${name}`)) mark.classList.remove(name);
  for (const mark of quotes.flatMap(marksOf)) mark.classList.add(name);
}

for (const panel of all("[data-evidence]")) {
  panel.addEventListener("toggle", () => {
    const open = document.querySelector("[data-evidence][open]");
    for (const text of all("[data-text]")) text.classList.toggle("narrowed", open !== null);
    paint("lit", open ? all(".quoted", open) : []);
    paint("chosen", all(".quoted:focus"));
  });
}

for (const quote of all(".quoted")) {
  quote.addEventListener("focus", () => paint("chosen", [quote]));
  quote.addEventListener("click", (event) => {
    // The focus stays on the quote, so that Tab goes on to the next piece of evidence.
    event.preventDefault();
    paint("chosen", [quote]);
    marksOf(quote)[0]?.scrollIntoView({ block: "center" });
  });
}

for (const mark of all("mark[data-spans]")) {
  mark.addEventListener("click", () => {
    if (!getSelection().isCollapsed) return;
    const quotes = [...all("details .quoted"), ...all(".advice .quoted")].filter((each) => marksOf(each).includes(mark));
    const quote = quotes.find((each) => each.closest("details")?.open) ?? quotes[0];
    quote?.closest("details")?.setAttribute("open", "");
    quote?.focus();
  });
}

function openNamedFold() {
  const named = document.getElementById(location.hash.slice(1));
  if (named?.matches("details")) named.open = true;
}
addEventListener("hashchange", openNamedFold);
openNamedFold();
