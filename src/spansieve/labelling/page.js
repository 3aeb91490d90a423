"use strict";
// Offsets count code points, as the server's do. Users' text reaches the page only as text nodes and attributes.
const token = new URLSearchParams(location.search).get("token");
const $ = (id) => document.getElementById(id);
const LABEL_KEYS = [..."1234567890QWERTYUIOP"];
const HUES = [212, 32, 140, 330, 268, 58, 182, 4, 96, 296, 236, 160];
const WHY = { "at random": "at random, to measure", chosen: "chosen by the model", "looked up": "" };

let state = { labels: [], curve: [], doubts: [], problems: [], training: {} };
let view = null; // the passage, as the server gave it
let letters = [], entities = [], edits = []; // its text; its entities now; and those before each edit
let selection = null; // {start, end}, with the words `anchor` and `head` that Shift moves between
let lastLabel = null, renaming = null, isDragging = false, isBusy = false, isOffline = false, tab = "progress";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function hued(made, label) {
  const number = Math.max(state.labels.findIndex((each) => each.name === label), 0);
  made.classList.add("hued");
  made.style.setProperty("--hue", HUES[number % HUES.length] + 13 * Math.floor(number / HUES.length));
  return made;
}

async function ask(route, body) {
  const options = { headers: { Authorization: `Bearer ${token}` }, ...(body && { method: "POST", body: JSON.stringify(body) }) };
  const response = await fetch(`/api/${route}`, options).catch(() => {
    isOffline = true;
    throw new Error("The command has stopped. Every accepted answer is on disk: run it again to go on.");
  });
  if (!response.ok) throw Object.assign(new Error((await response.json()).detail), { status: response.status });
  return response.status === 204 ? null : response.json();
}

// One action at a time, so that a key that is held down accepts nothing unseen.
async function act(action) {
  if (isBusy) return;
  document.body.ariaBusy = isBusy = true;
  $("message").textContent = "";
  try {
    await action();
  } catch (error) {
    $("message").textContent = error.message;
  }
  document.body.ariaBusy = isBusy = false;
  refresh();
}

// The passage

function show(next) {
  view = next;
  letters = [...(view?.text ?? "")];
  entities = (view?.entities ?? []).map(({ start, end, label }) => ({ start, end, label }));
  edits = [];
  selection = null;
  const before = [...(view?.before ?? "")], after = [...(view?.after ?? "")];
  $("before").textContent = before.length > 200 ? before.slice(-200).join("").replace(/^\S{0,20}\s|^/, "…") : before.join("");
  $("after").textContent = after.length > 200 ? after.slice(0, 200).join("").replace(/\s\S{0,20}$|$/, "…") : after.join("");
  $("document").textContent = view?.document ?? "";
  $("why").textContent = view?.version ? "answered" : WHY[view?.asked] ?? "";
  $("finished").hidden = !!view;
  $("accept").disabled = !view;
  $("skip").disabled = !view || !!view.version;
  $("onward").hidden = !view || !(view.version || view.asked === "looked up");
  draw();
  $("passage").focus({ preventScroll: true });
}

const covers = (range, start, end) => range.start <= start && end <= range.end;
const overlaps = (one, other) => one.start < other.end && other.start < one.end;
const isSame = (one, other) => one.start === other.start && one.end === other.end;
const narrowest = (some) => some.toSorted((a, b) => a.end - a.start - (b.end - b.start))[0];
const selected = () => selection && entities.find((each) => isSame(each, selection));
const wordsIn = (range) => view.words.flatMap(([start, end], word) => (overlaps(range, { start, end }) ? [word] : []));

function draw() {
  const ranges = [...entities, ...(selection ? [selection] : [])].map(({ start, end }) => [start, end]);
  const edges = [...new Set([0, letters.length, ...ranges.flat(), ...(view?.words ?? []).flat()])].sort((a, b) => a - b);
  const parts = [];
  for (const [index, end] of edges.slice(1).entries()) {
    const start = edges[index], word = view.words.findIndex(([first, last]) => first <= start && end <= last);
    const part = element("span", { className: word < 0 ? "" : "word", textContent: letters.slice(start, end).join("") });
    Object.assign(part.dataset, { start, end }, word < 0 ? {} : { word });
    const around = entities.filter((each) => covers(each, start, end));
    if (around.length) hued(part, narrowest(around).label).classList.toggle("opens", around.some((each) => each.start === start));
    part.classList.toggle("selected", !!selection && covers(selection, start, end));
    parts.push(part);
    for (const entity of around.filter((each) => each.end === end).sort((a, b) => b.start - a.start)) {
      const tag = hued(element("span", { className: "tag" }), entity.label);
      Object.assign(tag.dataset, entity);
      tag.classList.toggle("selected", entity === selected());
      parts.push(tag);
    }
  }
  $("passage").replaceChildren(...parts);
  for (const button of $("labels").querySelectorAll(".hued")) button.ariaPressed = button.value === selected()?.label;
  $("spoken").textContent = selection ? `${letters.slice(selection.start, selection.end).join("")} ${selected()?.label ?? ""}` : "";
}

function selectWords(anchor, head) {
  const [first, last] = [Math.min(anchor, head), Math.max(anchor, head)];
  selection = { start: view.words[first][0], end: view.words[last][1], anchor, head };
  draw();
}

function selectRange({ start, end }) {
  const words = wordsIn({ start, end });
  selection = { start, end, anchor: words[0] ?? 0, head: words.at(-1) ?? 0 };
  draw();
}

function moveByWord(step, extends_) {
  const last = view.words.length - 1, within = (word) => Math.min(Math.max(word, 0), last);
  if (last < 0) return;
  if (!selection) return selectWords(step > 0 ? 0 : last, step > 0 ? 0 : last);
  if (extends_) return selectWords(selection.anchor, within(selection.head + step));
  const word = within(Math[step > 0 ? "max" : "min"](selection.anchor, selection.head) + step);
  selectWords(word, word);
}

function moveByEntity(step) {
  const inOrder = entities.toSorted((a, b) => step * (a.start - b.start || a.end - b.end));
  const isPast = (each) => !selection || step * (each.start - selection.start || each.end - selection.end) > 0;
  if (inOrder.length) selectRange(inOrder.find(isPast) ?? inOrder[0]);
}

// For a prefix or an ending that is no part of the name. A letter is a grapheme, so no accent or emoji is cut.
function trim(fromStart) {
  const parts = selection ? [...new Intl.Segmenter().segment(letters.slice(selection.start, selection.end).join(""))] : [];
  if (parts.length < 2) return;
  const size = [...parts.at(fromStart ? 0 : -1).segment].length, label = selected()?.label;
  selectRange({ start: selection.start + (fromStart ? size : 0), end: selection.end - (fromStart ? 0 : size) });
  if (label) mark(label);
}

function edit(changed) {
  edits.push(entities);
  entities = changed;
  draw();
}

function mark(label) {
  lastLabel = label;
  $("message").textContent = selection ? "" : "Select some words first.";
  if (!selection) return;
  const { start, end } = selection, own = selected();
  edit([...entities.filter((each) => (own ? each !== own : !overlaps(each, selection))), { start, end, label }]);
}

function remove() {
  const own = selected();
  if (selection) edit(entities.filter((each) => (own ? each !== own : !overlaps(each, selection))));
}

$("passage").addEventListener("pointerdown", ({ target, shiftKey, button }) => {
  const { word, start, end, label } = target.dataset;
  if (!view || button) return;
  if (label) return selectRange({ start: +start, end: +end });
  if (word === undefined) return;
  if (shiftKey && selection) return selectWords(selection.anchor, +word);
  const entity = narrowest(entities.filter((each) => covers(each, +start, +end)));
  isDragging = { from: +word };
  entity && entity !== selected() ? selectRange(entity) : selectWords(+word, +word);
});
addEventListener("pointermove", ({ clientX, clientY }) => {
  const word = isDragging && document.elementFromPoint(clientX, clientY)?.dataset.word;
  if (word && +word !== (isDragging.to ?? isDragging.from)) selectWords(isDragging.from, (isDragging.to = +word));
});
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (isDragging = false));

// What changes the answers

const showNext = async () => show(await ask("next"));
const openPassage = (id) => act(async () => show(await ask(`passage?id=${encodeURIComponent(id)}`)));

const accept = () => view && act(async () => {
  try {
    await ask("answer", { id: view.id, version: view.version, entities });
  } catch (error) {
    if (error.status === 409) show(await ask(`passage?id=${view.id}`));
    throw error;
  }
  await showNext();
});
const skip = () => view && !view.version && act(() => ask("skip", { id: view.id }).then(showNext));
const undo = () => {
  if (!edits.length) return act(async () => show((await ask("undo", {})) ?? fail("There is nothing to undo. Back shows earlier answers.")));
  entities = edits.pop();
  draw();
};
const back = () => act(async () => {
  const [earlier] = await ask(view?.version ? `answers?before=${view.id}` : "answers");
  show(await ask(`passage?id=${(earlier ?? fail("There is no earlier answer.")).id}`));
});

function fail(message) {
  throw new Error(message);
}

function startNaming(old) {
  renaming = old;
  $("naming-what").textContent = old ? `Rename ${old} to` : "New label";
  $("naming").hidden = false;
  $("name").value = old ?? "";
  $("name").select();
}

function stopNaming() {
  $("naming").hidden = true;
  $("passage").focus();
}

$("naming").onsubmit = (event) => {
  event.preventDefault();
  const old = renaming, label = $("name").value.trim();
  const isMerge = old && old !== label && state.labels.some((each) => each.name === label);
  if (isMerge && !confirm(`Merge ${old} into ${label}? This cannot be undone.`)) return;
  act(async () => {
    await ask("label", { name: label, old });
    await refresh();
    const renamed = (some) => some.map((each) => (each.label === old ? { ...each, label } : each));
    [entities, edits, lastLabel] = [renamed(entities), edits.map(renamed), label];
    if (view?.version) view.version = (await ask(`passage?id=${view.id}`)).version;
    stopNaming();
    !old && selection ? mark(label) : draw();
  });
};

// The side

function item(id, text, spans, note) {
  const own = [...text], from = Math.max((spans[0]?.start ?? 0) - 60, 0), to = from + 200, parts = [from ? "…" : ""];
  let done = from;
  for (const { start, end, label } of spans) {
    if (start < done || start >= to || start === end) continue;
    const marked = element("mark", { textContent: own.slice(start, end).join(""), title: label ?? "" });
    parts.push(own.slice(done, start).join(""), label ? hued(marked, label) : marked);
    done = end;
  }
  parts.push(own.slice(done, to).join("") + (own.length > to ? "…" : ""));
  const shown = element("div", { dir: "auto" }, ...parts);
  return element("button", { className: "item", onclick: () => openPassage(id) }, shown, element("small", { textContent: note ?? "" }));
}

function drawCurve(curve) {
  const shape = (tag, attributes, text = "") => {
    const made = document.createElementNS($("curve").namespaceURI, tag);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.textContent = text;
    return made;
  };
  const last = curve.at(-1), x = (point) => 28 + (258 * point.answers) / last.answers, y = (f1) => 112 - 104 * f1;
  const points = (key) => curve.map((each) => `${x(each)},${y(each[key])}`), percent = (value) => Math.round(100 * value);
  $("curve").toggleAttribute("hidden", !last);
  $("figure").replaceChildren(...(last ? [element("b", { textContent: `F1 ${percent(last.f1)}` }), `likely ${percent(last.low)} to ${percent(last.high)}`] : []));
  if (!last) return;
  $("curve").replaceChildren(
    ...[0, 0.5, 1].flatMap((f1) => [shape("line", { x1: 28, x2: 294, y1: y(f1), y2: y(f1) }), shape("text", { x: 22, y: y(f1) + 3, "text-anchor": "end" }, 100 * f1)]),
    shape("polygon", { points: [...points("high"), ...points("low").reverse()].join(" ") }),
    shape("polyline", { points: points("f1").join(" ") }),
    ...curve.flatMap((each) => [shape("circle", { cx: x(each), cy: y(each.f1), r: 3 }), shape("text", { x: x(each), y: 125, "text-anchor": "middle" }, each.answers)]),
    shape("text", { x: 160, y: 138, "text-anchor": "middle" }, "answers; measured on the random passages"),
  );
}

const drawn = {};
// A part is drawn again only when it has changed, or it would lose the keyboard's focus.
function whenChanged(part, value, redraw) {
  if (drawn[part] !== (drawn[part] = JSON.stringify(value))) redraw();
}

async function refresh() {
  try {
    state = await ask("state");
  } catch (error) {
    return void ($("message").textContent = error.message);
  }
  if (isOffline) $("message").textContent = "";
  isOffline = false;
  const { labels, answered, passages, skipped, doubts, training, problems } = state, names = labels.map((each) => each.name);
  $("count").textContent = `${answered.toLocaleString()} answered of ${passages.toLocaleString()}${state.is_reading ? " so far" : ""}`;
  $("advice").textContent = state.advice;
  $("doubt-count").textContent = doubts.length || "";
  $("accept-export").hidden = !state.has_export;
  Object.assign($("ask-skipped"), { hidden: !skipped, textContent: `Ask the ${skipped} skipped again` });
  whenChanged("problems", problems, () => problems.length && ($("message").textContent = problems.join(" ")));
  whenChanged("names", names, () => {
    const keyed = (key) => (key ? [" ", element("kbd", { textContent: key })] : []);
    const button = (value, number) => {
      const onclick = () => (mark(value), $("passage").focus());
      return hued(element("button", { value, onclick }, element("bdi", { textContent: value }), ...keyed(LABEL_KEYS[number])), value);
    };
    $("labels").replaceChildren(...names.map(button), element("button", { onclick: () => startNaming(null) }, "Add a label", ...keyed("A")));
    draw();
  });
  whenChanged("labels", labels, () => $("scores").replaceChildren(...labels.map((label) => {
    const cell = (...children) => element("td", {}, ...children);
    const link = (textContent, onclick) => element("button", { textContent, onclick, ariaLabel: `${textContent} ${label.name}` });
    const links = [link("find", () => search(($("search").value = label.name))), link("rename", () => startNaming(label.name))];
    const f1 = label.f1 === null ? "–" : Math.round(100 * label.f1);
    return element("tr", {}, cell(hued(element("mark", { textContent: label.name, dir: "auto" }), label.name)), cell(label.count), cell(f1), cell(...links));
  })));
  whenChanged("curve", state.curve, () => drawCurve(state.curve));
  whenChanged("doubts", doubts, () => $("doubts").replaceChildren(...doubts.map(({ id, text, given, proposed }) => {
    const said = (span) => (span ? `${span.label} “${span.text}”` : "nothing");
    return item(id, text, [given ?? { ...proposed, label: null }], `Marked: ${said(given)}. The model: ${said(proposed)}.`);
  })));
  whenChanged("answers", [tab, labels, answered, view?.id], () => tab === "answers" && listAnswers());
  $("train").disabled = training.status === "training" || !labels.some((each) => each.count);
  $("training").hidden = training.status === "idle";
  Object.assign($("share"), { hidden: training.status !== "training", value: training.share ?? 0 });
  $("lines").textContent = (training.lines ?? []).slice(-2).join("\n");
  $("command").textContent = training.command ?? "";
}

async function listAnswers(before) {
  const answers = await ask(before ? `answers?before=${before}` : "answers");
  $("answer-list")[before ? "append" : "replaceChildren"](...answers.map((each) => item(each.id, each.text, each.entities)));
  Object.assign($("earlier"), { hidden: answers.length < 50, onclick: () => listAnswers(answers.at(-1).id) });
}

const search = (phrase) => act(async () => {
  const found = await ask(`search?q=${encodeURIComponent(phrase)}`);
  const items = found.map((each) => item(each.id, each.text, [each], each.is_answered ? "answered" : ""));
  $("found").replaceChildren(...(items.length ? items : [element("p", { textContent: "No passage has that." })]));
  showTab("found");
  items[0]?.focus();
});

function showTab(shown) {
  tab = shown;
  for (const button of document.querySelectorAll("[data-tab]")) {
    button.ariaSelected = !($(button.dataset.tab).hidden = button.dataset.tab !== tab);
    button.hidden &&= button.dataset.tab !== tab;
  }
}

// Keys and buttons

addEventListener("keydown", (event) => {
  const { key, code, target, shiftKey } = event;
  if (key === "Escape") {
    if (target === $("passage")) selection = null;
    return stopNaming(), draw();
  }
  if (target === $("search") && key === "Enter" && !event.isComposing) return event.preventDefault(), search(target.value);
  // With another script, or digits that need Shift, a key counts by its place on the keyboard.
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.match(/^(?:Key|Digit|Numpad)(.)$/)?.[1];
  const isCommand = event.ctrlKey || event.metaKey || event.altKey;
  if (target.tagName === "INPUT" || (isCommand && letter !== "Z") || (target.tagName === "BUTTON" && key === "Enter")) return;
  const forward = getComputedStyle($("passage")).direction === "rtl" ? -1 : 1, label = state.labels[LABEL_KEYS.indexOf(letter)];
  const byKey = {
    Enter: accept,
    ArrowRight: () => view && moveByWord(forward, shiftKey),
    ArrowLeft: () => view && moveByWord(-forward, shiftKey),
    ArrowDown: () => moveByEntity(1),
    ArrowUp: () => moveByEntity(-1),
    Backspace: remove,
    Delete: remove,
    F2: () => startNaming(selected()?.label ?? lastLabel ?? state.labels[0]?.name),
    ",": () => trim(true),
    ".": () => trim(false),
    "/": () => $("search").select(),
  };
  const byLetter = { S: skip, Z: undo, B: back, X: remove, C: () => edit([]), A: () => startNaming(null), N: () => act(showNext) };
  const action = byKey[key] ?? byLetter[letter] ?? (label && (() => mark(label.name)));
  if (!action) return;
  event.preventDefault();
  if (!isBusy && !(event.repeat && !key.startsWith("Arrow"))) action();
});

const posting = (route, then) => () => act(() => ask(route, {}).then(then));
const clicks = {
  accept, skip, undo, back,
  onward: () => act(showNext),
  train: posting("train"),
  "cancel-naming": stopNaming,
  "ask-skipped": posting("ask-skipped", showNext),
  "accept-export": () => confirm("Copy every passage that the input has labelled, and you have not, to your answers?") && posting("accept-export", showNext)(),
};
for (const [id, onclick] of Object.entries(clicks)) $(id).onclick = onclick;
for (const button of document.querySelectorAll("[data-tab]")) button.onclick = () => (showTab(button.dataset.tab), refresh());
addEventListener("beforeunload", (event) => edits.length && event.preventDefault());

showTab(tab);
act(() => refresh().then(showNext));
setInterval(() => document.hidden || refresh(), 1000);
