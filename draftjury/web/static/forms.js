"use strict";
// The editor's forms. Each posts its fields to the JSON API at `data-api`, and then opens `data-next`.

const byId = (id) => document.getElementById(id);
const LOST = "The connection to draftjury was lost. Check that it is still running. Your text is kept.";
const FILES = "multipart/form-data";
const forms = all("form[data-api]");

// One panel, always in view, shows the price, the judges' progress and any problem.

function showPanel(part, message = "") {
  for (const each of all("#panel > div")) each.hidden = each.id !== part;
  byId("panel").hidden = !part;
  if (message) byId(part).querySelector("p").textContent = message;
}

function showProgress({ name, total, done, failed }) {
  if (!total) return;
  let row = all("#judges label").find((each) => each.firstChild.textContent === name);
  if (!row) {
    row = byId("judges").appendChild(element("label", {}, element("bdi"), element("small"), element("progress")));
  }
  const [label, state, bar] = row.children;
  label.textContent = name;
  state.textContent = failed ? "failed" : done === total ? "done" : "reading…";
  bar.max = total;
  if (done + failed) bar.value = done + failed;
}

// What is typed is kept in the browser until it has been sent: for this tab first, and for any later one.

const PREFIX = `draftjury ${byId("panel").dataset.project} `;
const LAST_SENT = `${PREFIX}sent`;
const here = location.pathname + location.search;
const keyOf = (form) => `${PREFIX}${here}#${form.id}`;
const keptFields = (form) => all("[name]:not([type=file], [type=password], [data-fixed])", form);
const stateOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
const typed = (form) => JSON.stringify(keptFields(form).map((field) => [field.name, stateOf(field)]));
const untouched = new Map(forms.map((form) => [form, typed(form)]));

function keep(form) {
  try {
    for (const store of [sessionStorage, localStorage]) store.setItem(keyOf(form), typed(form));
    if (typed(form) === untouched.get(form)) forget(form);
    onbeforeunload = null;
  } catch {
    // The browser's storage is full, so it is the browser's turn to ask.
    onbeforeunload = (event) => event.preventDefault();
  }
}

function forget(form) {
  for (const store of [sessionStorage, localStorage]) {
    if (store.getItem(keyOf(form)) === typed(form)) store.removeItem(keyOf(form));
  }
  onbeforeunload = null;
}

function restore(form) {
  // After Back, the browser itself would bring back a draft's text without its file's name or its piece.
  const isBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const last = isBack ? JSON.parse(sessionStorage.getItem(LAST_SENT))?.[keyOf(form)] : null;
  const saved = new Map(JSON.parse(sessionStorage.getItem(keyOf(form)) ?? last ?? localStorage.getItem(keyOf(form))));
  for (const field of keptFields(form).filter(({ name }) => saved.has(name))) {
    field[field.type === "checkbox" ? "checked" : "value"] = saved.get(field.name);
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  showState(form);
}

function listUnsent(list) {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(`${PREFIX}/score`))) {
    const address = key.slice(PREFIX.length).split("#")[0];
    const text = new Map(JSON.parse(localStorage.getItem(key))).get("text");
    if (address === here || !text) continue;
    list.append(element("li", {}, element("a", { href: address }, `${text.trim().slice(0, 60)}…`)));
    list.parentElement.hidden = false;
  }
}

function change(form) {
  form.dispatchEvent(new Event("input"));
}

function showState(form) {
  for (const part of all("[data-task]", form)) {
    part.hidden = part.disabled = part.dataset.task !== form.elements.task.value;
  }
  for (const field of all("[data-drop]", form)) field.querySelector(".replaced").hidden = !replaced(field).length;
  if (form.contains(byId("piece"))) {
    const fromFile = form.elements.name.value.replace(/\.[^.]*$/, "");
    const piece = (byId("piece").value.trim() || fromFile).normalize();
    byId("piece").placeholder = fromFile || "Its first words";
    byId("taken").hidden = !all("#known option").some(({ value }) => value === piece);
  }
  if (form.elements.decisions) showDecisions(form);
}

// A file's text takes the place of what was there, which can be brought back.

const replaced = (field) => JSON.parse(field.querySelector("[data-replaced]").value || "[]");

function setText(field, text, fileName, earlier) {
  const area = field.querySelector("textarea");
  area.value = text;
  if (area.name === "text") area.form.elements.name.value = fileName;
  field.querySelector("[data-replaced]").value = JSON.stringify(earlier);
  change(area.form);
  area.setSelectionRange(0, 0);
  area.focus();
}

async function readFile(file, field) {
  if (file.size > Number(byId("panel").dataset.largest)) {
    return showPanel("problem", `${file.name} is too large. Shorten or split it.`);
  }
  const address = `/api/documents?name=${encodeURIComponent(file.name)}`;
  const answer = fetch(address, { method: "POST", body: file }).then((response) => response.json());
  const { text, error } = await answer.catch(() => ({ error: LOST }));
  if (error) return showPanel("problem", error);
  if (!running) showPanel(null);
  const { value, form } = field.querySelector("textarea");
  const before = value.trim() && value !== text ? [[value, form.elements.name.value]] : [];
  setText(field, text, file.name, [...replaced(field), ...before]);
}

function addFiles(picker, files) {
  const chosen = new DataTransfer();
  // Each episode's folder may have its own script.docx.
  const distinct = new Map([...(picker.kept ?? []), ...files].map((file) => [`${file.size} ${file.name}`, file]));
  for (const file of (picker.kept = [...distinct.values()])) chosen.items.add(file);
  picker.files = chosen.files;
  byId("chosen").replaceChildren(...picker.kept.map(({ name }) => element("li", {}, name)));
}

function takeFiles(zone, files) {
  if (zone.matches("[data-files]")) addFiles(zone.querySelector("input"), files);
  else if (files.length > 1) showPanel("problem", "Drop one file at a time here.");
  else if (files.length) readFile(files[0], zone);
}

for (const zone of all("[data-drop], [data-files]")) {
  zone.querySelector("[type=file]").addEventListener("change", ({ target }) => {
    const files = [...target.files];
    target.value = "";
    takeFiles(zone, files);
  });
  zone.querySelector(".replaced button")?.addEventListener("click", () => {
    const earlier = replaced(zone);
    setText(zone, ...earlier.pop(), earlier);
  });
}

async function filesIn(entry) {
  const isScript = all("[type=file]")[0].accept.split(",").some((ending) => entry.name.toLowerCase().endsWith(ending));
  if (entry.isFile) return isScript ? [await new Promise((done, fail) => entry.file(done, fail))] : [];
  const [reader, inside] = [entry.createReader(), []];
  for (let more; (more = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
    inside.push(...more.filter(({ name }) => !name.startsWith(".")));
  }
  return (await Promise.all(inside.map(filesIn))).flat();
}

async function dropped({ items }) {
  const found = [...items].filter(({ kind }) => kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : [item.getAsFile()];
  });
  return (await Promise.all(found)).flat();
}

// A file dropped anywhere else goes to the first field, and must not take the browser away from the page.
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const zone = event.target.closest("[data-drop], [data-files]") ?? all("[data-drop], [data-files]")[0];
    zone?.classList.toggle("dropping", name === "dragover");
    if (zone && name === "drop") dropped(event.dataTransfer).then((files) => takeFiles(zone, files));
  });
}

// Each edit is shown in its place in the draft, and is accepted or rejected there or on its card.

const decisions = (form) => JSON.parse(form.elements.decisions.value || "{}");
const accepted = (form) => Object.keys(decisions(form)).filter((edit) => decisions(form)[edit] === "accepted");
const inPlace = new Map();

function placeEdit(card) {
  const marks = marksOf(card.querySelector(".quoted"));
  const added = element("span", { className: "rewrite", ariaHidden: "true" });
  added.dataset.edit = card.dataset.edit;
  added.append(...all("ins", card).map((words) => words.cloneNode(true)));
  for (const { value, textContent } of all("button", card)) {
    added.append(element("button", { value, title: textContent, tabIndex: -1 }));
  }
  marks.at(-1).after(added);
  inPlace.set(card, [card, added, ...marks]);
}

function showDecisions(form) {
  for (const [card, parts] of inPlace) {
    const decision = decisions(form)[card.dataset.edit] ?? "";
    for (const part of parts) part.dataset.decision = decision;
    for (const button of parts.flatMap((part) => all("button", part))) button.ariaPressed = button.value === decision;
  }
  byId("tally").textContent = `${accepted(form).length} of ${inPlace.size} accepted`;
  byId("apply").disabled = !accepted(form).length;
}

all(".edits [data-edit]").forEach(placeEdit);
for (const button of all("[data-edit] button")) {
  button.addEventListener("click", () => {
    const [form, { edit }] = [byId("edits"), button.closest("[data-edit]").dataset];
    const decision = decisions(form)[edit] === button.value ? undefined : button.value;
    form.elements.decisions.value = JSON.stringify({ ...decisions(form), [edit]: decision });
    change(form);
  });
}

// Sending.

let running = null;
let priced = null;

function orderOf(form) {
  const order = form.elements.decisions ? { accepted: accepted(form).map(Number) } : {};
  for (const field of all("[name]:enabled:not([data-replaced], [name=decisions])", form)) {
    const value = stateOf(field);
    if ("lines" in field.dataset) order[field.name] = value.split("\n").filter((line) => line.trim());
    else if (field.required || "always" in field.dataset || String(value).trim()) order[field.name] = value;
  }
  return order;
}

function request(form, terms) {
  if (form.enctype === FILES) return { body: new FormData(form) };
  const order = { ...orderOf(form), ...("paid" in form.dataset && terms) };
  return { headers: { "Content-Type": "application/json" }, body: JSON.stringify(order) };
}

async function outcome(response) {
  if (!response.headers.get("Content-Type").includes("ndjson")) {
    return response.ok ? { result: await response.json() } : response.json();
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const step of lines.map((line) => JSON.parse(line))) {
      if (!step.progress) return step;
      showProgress(step.progress);
    }
  }
  return { error: LOST };
}

async function send(form, acceptCost) {
  if (running) return showPanel("working");
  const [sent, job] = [typed(form), (running = crypto.getRandomValues(new Uint32Array(2)).join("-"))];
  byId("judges").replaceChildren();
  byId("cancel").hidden = true;
  showPanel("working");
  const asked = request(form, { accept_cost: acceptCost, live: true, job });
  const { result, error, estimate } = await fetch(form.dataset.api, { method: "POST", ...asked })
    .then((response) => ((byId("cancel").hidden = !response.ok), outcome(response)))
    .catch(() => ({ error: LOST }));
  running = null;
  const isSame = typed(form) === sent;
  // A price is only for the texts that it was asked for.
  if (estimate && !isSame) return showPanel(null);
  if (error) showPanel(estimate ? "price" : "problem", error);
  if (estimate) byId("accept").focus();
  if (error) return (priced = form);
  byId("open").href = form.dataset.next.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(result[name]));
  if (!isSame) return showPanel("finished", "That is done. What you changed meanwhile was not sent, and is kept.");
  forget(form);
  try {
    if (form.elements.text) sessionStorage.setItem(LAST_SENT, JSON.stringify({ [keyOf(form)]: sent }));
  } catch {
    // The storage is full, and the draft is safe in the project.
    sessionStorage.removeItem(LAST_SENT);
  }
  const skipped = Object.entries(form.enctype === FILES ? result.skipped : {}).map((why) => why.join(": "));
  if (skipped.length) return showPanel("finished", ["That is done, without these files.", ...skipped].join("\n"));
  showPanel(null);
  location.assign(byId("open").href);
}

const cancel = (job) => fetch(`/api/jobs/${job}`, { method: "DELETE" }).catch(() => showPanel("problem", LOST));

for (const form of forms) {
  restore(form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(form, false);
  });
  form.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  });
  form.addEventListener("input", () => {
    if (!byId("price").hidden) showPanel(null);
    showState(form);
    keep(form);
  });
}
// A task that was just added is named after the # in the address.
for (const option of all("#task option").filter(({ value }) => location.hash === `#${encodeURIComponent(value)}`)) {
  option.selected = true;
  history.replaceState(null, "", here);
  change(option.form);
}
all("#unsent ul").forEach(listUnsent);
byId("accept").addEventListener("click", () => send(priced, true));
byId("cancel").addEventListener("click", () => cancel(running));
for (const button of all("#panel [data-close]")) {
  button.addEventListener("click", () => showPanel(running && "working"));
}
for (const button of all("[data-job]")) {
  button.addEventListener("click", () => cancel(button.dataset.job).then(() => button.parentElement.remove()));
}
