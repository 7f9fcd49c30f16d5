// Texts and labels only ever become text nodes, never markup.
const byId = (id) => document.getElementById(id);
const tint = (weight) => (weight > 0 ? "blue" : "orange");
const FEATURES_SHOWN = 12;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function candidate({ label, probability }) {
  const share = `${(100 * probability).toFixed(1)}%`;
  const fill = element("i", "");
  fill.style.width = share;
  return element("div", "", element("span", "", label), element("span", "", share), element("div", "bar", fill));
}

function piece({ text, weight }) {
  if (!weight) return text;
  const mark = element("mark", tint(weight), text);
  mark.style.setProperty("--weight", Math.abs(weight));
  return mark;
}

function chip({ feature, weight }) {
  const amount = (weight > 0 ? "+" : "−") + Math.abs(weight).toFixed(2);
  return element("span", tint(weight), feature, element("small", "", amount));
}

// A multi-label model decides on each label apart, so a click chooses which to explain.
function choosable(node, label, answer) {
  const button = element("button", answer.labels.includes(label) ? "given" : "", ...node.childNodes);
  button.setAttribute("aria-pressed", label === answer.label);
  button.addEventListener("click", () => update(label));
  return button;
}

function legend({ label, rival, contributions }) {
  if (rival === label) return ["The model has only one label."];
  if (!contributions.length) return ["The model knows none of these words."];
  if (rival === null) return ["Words for ", element("mark", "blue", label), " and ", element("mark", "orange", "against it"), ". Choose a label to see its own."];
  return ["Words for ", element("mark", "blue", label), " and for the runner-up, ", element("mark", "orange", rival), "."];
}

function show(answer, problem = "") {
  byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
  byId("result").hidden = !answer;
  if (!answer) return;
  const names = new Map(Object.entries(answer.class_names ?? {}));
  const shown = (label) => (names.has(label) ? `${label} = ${names.get(label)}` : label);
  const row = (top) => candidate({ ...top, label: shown(top.label) });
  byId("label").textContent = (answer.labels ?? (answer.answered === false ? [] : [answer.label])).map(shown).join(", ") || "No label";
  byId("top").replaceChildren(...answer.top.map((top) => (answer.labels ? choosable(row(top), top.label, answer) : row(top))));
  byId("legend").replaceChildren(...legend({ ...answer, label: shown(answer.label), rival: shown(answer.rival) }));
  byId("pieces").replaceChildren(...answer.pieces.map(piece));
  byId("features").replaceChildren(...answer.contributions.slice(0, FEATURES_SHOWN).map(chip));
}

async function explain(text, key, label) {
  if (!text.trim()) return show(null);
  try {
    const headers = key ? { Authorization: `Bearer ${key}` } : {};
    const response = await fetch("explain", { method: "POST", headers, body: JSON.stringify({ text, label }) });
    const answer = await response.json();
    if (response.ok) return show(answer);
    if (response.status !== 401) return show(null, answer.detail);
    byId("key").hidden = false;
    show(null, key ? "That is not the server's API key." : "This server needs its API key.");
  } catch {
    show(null, "The server does not answer.");
  }
}

// One request at a time: answers cannot overtake each other, and fast typing cannot pile them up.
let busy = false;
let stale = false;
let chosen;

async function update(label) {
  chosen = label;
  stale = true;
  if (busy) return;
  busy = true;
  while (stale) {
    stale = false;
    await explain(byId("text").value, byId("key").value.trim(), chosen);
  }
  busy = false;
}

document.addEventListener("input", () => update());
update();
