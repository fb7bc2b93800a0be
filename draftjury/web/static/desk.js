"use strict";
// The editor's desk: read dropped files, show the price, and follow the judges.

const [form, price, problem, judges, submit] = ["desk", "price", "problem", "judges", "submit"].map((id) =>
  document.getElementById(id),
);
const fields = form.elements;
const LOST = "The connection to draftjury was lost. Check that it is still running; finished work is kept.";

function say(message) {
  problem.textContent = message;
  problem.hidden = !message;
}

function showTask() {
  for (const part of form.querySelectorAll("[data-task]")) part.hidden = part.dataset.task !== fields.task.value;
}

async function readFile(file, area) {
  if (!file) return;
  if (file.size > Number(form.dataset.largest)) return say(`${file.name} is too large. Shorten or split it.`);
  try {
    const address = `/api/documents?name=${encodeURIComponent(file.name)}`;
    const { text, error } = await (await fetch(address, { method: "POST", body: file })).json();
    say(error ?? "");
    if (error) return;
    area.value = text;
    price.hidden = true;
    area.focus();
  } catch {
    say(LOST);
  }
}

function order() {
  const drafts = [form.dataset.old, fields.text.value].filter((text) => text !== undefined);
  if (fields.task.value) return { drafts, task: fields.task.value };
  const given = ["brief", "research", "reference", "target_words"].filter((name) => fields[name].value.trim());
  return { drafts, ...Object.fromEntries(given.map((name) => [name, fields[name].value])) };
}

function showProgress({ name, total, done, failed }) {
  if (!total) return;
  let row = [...judges.children].find((each) => each.firstChild.textContent === name);
  if (!row) {
    row = judges.appendChild(document.createElement("label"));
    row.append(...["bdi", "small", "progress"].map((tag) => document.createElement(tag)));
  }
  const [label, state, bar] = row.children;
  label.textContent = name;
  state.textContent = failed ? "failed" : done === total ? "done" : "reading…";
  bar.max = total;
  if (done + failed) bar.value = done + failed;
}

async function* steps(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function follow(response) {
  for await (const { progress, scores, error } of steps(response)) {
    if (progress) showProgress(progress);
    if (error) return say(error);
    if (scores) return location.assign(`/${scores.length > 1 ? "compare" : "scores"}/${scores.join("/")}`);
  }
  say(LOST);
}

async function send(acceptCost) {
  const asked = order();
  say("");
  judges.replaceChildren();
  price.hidden = submit.disabled = true;
  try {
    const response = await fetch("/api/score/live", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...asked, accept_cost: acceptCost }),
    });
    if (response.ok) return await follow(response);
    const { error } = await response.json();
    if (response.status !== 402) return say(error);
    // A price is only for the texts that it was asked for.
    if (JSON.stringify(asked) !== JSON.stringify(order())) return;
    document.getElementById("cost").textContent = error;
    price.hidden = false;
    fields.accept.focus();
  } catch {
    say(LOST);
  } finally {
    submit.disabled = false;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!submit.disabled) send(false);
});
form.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey) && target !== fields.accept) form.requestSubmit();
});
form.addEventListener("input", () => (price.hidden = true));
fields.accept.addEventListener("click", () => send(true));
fields.decline.addEventListener("click", () => {
  price.hidden = true;
  submit.focus();
});
fields.task.addEventListener("change", showTask);
addEventListener("pageshow", showTask);
showTask();

for (const picker of form.querySelectorAll("[type=file]")) {
  picker.addEventListener("change", async () => {
    await readFile(picker.files[0], picker.closest("[data-drop]").querySelector("textarea"));
    picker.value = "";
  });
}

// A file dropped anywhere else is the draft, and must not take the browser away from the page.
const zoneOf = ({ target }) => target.closest("[data-drop]") ?? fields.text.parentElement;
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zoneOf(event).classList.toggle("dropping", name === "dragover");
    if (name === "drop") readFile(event.dataTransfer.files[0], zoneOf(event).querySelector("textarea"));
  });
}
