"use strict";
// Sorting, finding, and tying evidence to its place in a draft.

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

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Each draft's letters, and its marks with their offsets. Both count code points.
const drafts = new Map(
  all("[data-text]").map((text) => {
    let end = 0;
    const runs = [...text.childNodes].map((node) => ({ node, start: end, end: (end += [...node.textContent].length) }));
    return [text.id, { letters: [...text.textContent], marks: runs.filter(({ node }) => node.tagName === "MARK") }];
  }),
);
const draftOf = (quote) => drafts.get(quote.closest("[data-side]")?.dataset.side ?? "text");
const spanOf = (quote) => quote.dataset.span.split("-").map(Number);

function marksOf(quote) {
  const [start, end] = spanOf(quote);
  return draftOf(quote).marks.filter((mark) => mark.start < end && start < mark.end).map(({ node }) => node);
}

// A report's pages give a quote as its offsets alone.
for (const bare of all(".verdicts details > q")) {
  const quote = element("a", { className: "quoted", href: "#text" });
  quote.dataset.span = bare.textContent;
  bare.replaceWith(quote);
  quote.append(element("q", { dir: "auto" }, draftOf(quote).letters.slice(...spanOf(quote)).join("")));
}

for (const chances of all(".verdicts samp")) {
  const levels = chances.textContent.split(" ").map((chance) => {
    const level = element("li", {}, chance);
    level.style.setProperty("--share", chance);
    return level;
  });
  const caption = "The chance of each level, from worst to best";
  chances.nextElementSibling.prepend(`${caption}: `);
  chances.replaceWith(element("ol", { className: "levels", ariaLabel: caption }, ...levels));
}

function paint(name, quotes) {
  for (const mark of all(`mark.${name}`)) mark.classList.remove(name);
  for (const mark of quotes.flatMap(marksOf)) mark.classList.add(name);
}

function reveal(mark) {
  const { top, bottom } = mark?.getBoundingClientRect() ?? {};
  if (top < 0 || bottom > innerHeight) mark.scrollIntoView({ block: "center" });
}

const isSideBySide = (fold) => getComputedStyle(fold.closest(".verdicts")).position === "sticky";

for (const fold of all(".verdicts > details")) {
  fold.name = "evidence";
  const score = fold.querySelector("summary b:not([class])");
  if (score) {
    score.before(element("i", { className: "meter" }));
    fold.style.setProperty("--share", `${score.textContent}%`);
  }
  fold.addEventListener("toggle", () => {
    const open = document.querySelector(".verdicts > details[open]");
    for (const text of all("[data-text]")) text.classList.toggle("narrowed", open !== null);
    paint("lit", open ? all(".quoted", open) : []);
    paint("chosen", all(".quoted:focus"));
    // On a narrow screen the draft is below the evidence, which must stay in view.
    if (fold.open && isSideBySide(fold) && !fold.querySelector(".quoted:focus")) {
      reveal(document.querySelector(".reading mark.lit"));
    }
  });
}

const quotesOf = new Map(all("[data-text] mark").map((mark) => [mark, []]));

for (const quote of [...all(".verdicts .quoted"), ...all(".advice .quoted")]) {
  for (const mark of marksOf(quote)) quotesOf.get(mark).push(quote);
  quote.addEventListener("focus", () => paint("chosen", [quote]));
  quote.addEventListener("click", (event) => {
    // The focus stays on the quote, so that Tab goes on to the next piece of evidence.
    event.preventDefault();
    paint("chosen", [quote]);
    // Back then returns to the quote, and does not leave the draft.
    if (!history.state?.isAtQuote) history.pushState({ isAtQuote: true }, "");
    marksOf(quote)[0]?.scrollIntoView({ block: "center" });
  });
}

const labelOf = (quote) => quote.closest("details, li").querySelector("summary, h3").firstChild.textContent.trim();

for (const [mark, quotes] of quotesOf) {
  mark.title = [...new Set(quotes.map(labelOf))].join("\n");
  mark.addEventListener("click", () => {
    if (!getSelection().isCollapsed) return;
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
