const $ = (selector) => document.querySelector(selector);
const form = $("form");
const SIDES = { pro: "For", con: "Against" };
let state = { place: 0, labels: sample.lines.map(() => ({ stance: "", points: null })) };

function storage(use) {
  try {
    return use(localStorage, `harness-sample-${sample.name}`);
  } catch {
    $("#kept").textContent = "This browser cannot remember your labels, so save the file before you leave.";
  }
}

const keep = () => storage((store, key) => store.setItem(key, JSON.stringify(state)));
const pointsOf = (place) => sample.lists[sample.lines[place].list];
const boxes = () => [...form.querySelectorAll("[name=point]")];

function lacks(place) {
  const label = state.labels[place];
  if (sample.lines[place].needsSide && !label.stance) return "Choose a side.";
  return pointsOf(place).length && !label.points ? "Choose its points, or None of these." : "";
}

function tell(message = "") {
  const total = sample.lines.length;
  const done = sample.lines.filter((_, place) => !lacks(place)).length;
  const advice = message || (done === total ? "All are labelled. Save the file." : "");
  $("output").textContent = `Comment ${state.place + 1} of ${total}, ${done} labelled. ${advice}`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function show() {
  const line = sample.lines[state.place];
  const label = state.labels[state.place];
  $("h1").textContent = line.heading;
  $("blockquote").textContent = line.cells.text;
  $("#sides").hidden = !line.needsSide;
  $("#points").hidden = !pointsOf(state.place).length;
  for (const radio of form.stance) radio.checked = radio.value === label.stance;
  form.none.checked = label.points?.length === 0;
  $("#points div").replaceChildren(
    ...pointsOf(state.place).map(([id, name, text, stance], index) => {
      const box = element("input", { type: "checkbox", name: "point", value: id, checked: label.points?.includes(id) });
      const key = index < 9 ? (box.dataset.key = index + 1) : "";
      const wording = element("span", { dir: "auto" }, element("b", {}, name), ` ${text} `, element("small", {}, SIDES[stance] ?? ""));
      return element("label", {}, box, wording, key && element("kbd", { ariaHidden: "true" }, key));
    }),
  );
  $("#back").disabled = state.place === 0;
  $("blockquote").focus({ preventScroll: true });
  scrollTo(0, 0);
  tell();
}

function go(step) {
  if (step > 0 && lacks(state.place)) return tell(lacks(state.place));
  if (state.place + step === sample.lines.length) return $("#save").focus();
  state.place = Math.max(state.place + step, 0);
  keep();
  show();
}

function save() {
  // An apostrophe keeps a spreadsheet from running a comment as a formula.
  const quoted = (cell) => `"${String(cell ?? "").replace(/^(?=\s*[-=+@])/, "'").replaceAll('"', '""')}"`;
  const rows = sample.lines.map(({ cells }, place) => {
    const { stance, points } = state.labels[place];
    const row = { ...cells, stance, points: points && (points.join(";") || "none") };
    return sample.columns.map((column) => row[column]);
  });
  const lines = [sample.columns, ...rows].map((row) => `${row.map(quoted).join(",")}\r\n`);
  const file = new Blob(["\ufeff", ...lines], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "checked.csv" }).click();
  tell("Saved as checked.csv, among your downloads.");
}

form.addEventListener("change", ({ target }) => {
  if (target.name === "none") for (const box of boxes()) box.checked = false;
  if (target.name === "point") form.none.checked = false;
  const points = boxes().filter((box) => box.checked).map((box) => box.value);
  state.labels[state.place] = { stance: form.stance.value, points: points.length || form.none.checked ? points : null };
  keep();
  tell();
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.tagName !== "BUTTON") {
    event.preventDefault();
    go(event.shiftKey ? -1 : 1);
  }
  const inputs = [...form.querySelectorAll("fieldset:not([hidden]) [data-key]")];
  inputs.find((input) => input.dataset.key === event.key.toLowerCase())?.click();
});

$("#back").addEventListener("click", () => go(-1));
$("#next").addEventListener("click", () => go(1));
$("#save").addEventListener("click", save);
state = storage((store, key) => JSON.parse(store.getItem(key))) ?? state;
show();
