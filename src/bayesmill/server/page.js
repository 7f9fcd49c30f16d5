// Texts and labels only ever become text nodes, never markup.
const byId = (id) => document.getElementById(id);
const tint = (weight) => (weight > 0 ? "blue" : "orange");
const FEATURES_SHOWN = 12;
const WAITING_MS = 400;
const TIMEOUT_MS = 10_000;
const POLL_MS = 2000;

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
  if (!contributions.length) return ["No word speaks for or against it."];
  if (rival === null) return ["Words for ", element("mark", "blue", label), " and ", element("mark", "orange", "against it"), ". Choose a label to see its own."];
  return ["Words for ", element("mark", "blue", label), " and for the runner-up, ", element("mark", "orange", rival), "."];
}

function say(id, message) {
  if (byId(id).textContent !== message) byId(id).textContent = message; // a screen reader repeats whatever is set
  byId(id).hidden = !message;
}

function unknownNote({ known_share, contributions }) {
  if (known_share > 0) return "";
  if (contributions.length) return "The model recognises none of these words, so this is a guess from their parts.";
  return "The model recognises nothing in this text, so this answer says nothing about it.";
}

function showModel({ name, version, modified, label_count, text_columns, status }) {
  const labels = `${label_count.toLocaleString("en")} label${label_count === 1 ? "" : "s"}`;
  const columns = text_columns.length > 1 ? [`reads ${text_columns.join(" + ")}`] : [];
  say("model", [name, `version ${version}`, `saved ${new Date(modified).toLocaleString()}`, labels, ...columns].join(" · "));
  say("stale", status === "stale" ? "The model's file has changed and cannot be served, so an older model answers. The server's log says why." : "");
}

function show(answer) {
  byId("result").hidden = !answer;
  say("unknown", answer ? unknownNote(answer) : "");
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

// A passing problem may end by itself, so the request is sent again.
const problem = (message, isPassing) => Object.assign(new Error(message), { isPassing });

const PROXY_CAUSES = {
  413: "The text is too long for a proxy in front of the server",
  429: "A proxy in front of the server is limiting requests",
  502: "A proxy cannot reach the server",
  504: "The server does not answer its proxy in time",
};

// The server explains a refusal in `detail`. Anything else comes from a proxy.
function refusal({ status }, detail, key) {
  const isPassing = status === 408 || status === 429 || status >= 500;
  if (typeof detail !== "string") return problem(`${PROXY_CAUSES[status] ?? "The answer is not the model's"} (HTTP ${status}).`, isPassing);
  if (status !== 401) return problem(`The server refused: ${detail}.`, isPassing);
  byId("key").hidden = false;
  if (!key) return problem("This server needs its API key.");
  return problem(`That is not the server's API key.${/[^ -~]/.test(key) ? " It has characters that are not ASCII: is an input method on?" : ""}`);
}

async function ask(route, request) {
  const key = byId("key").value.trim();
  // A header holds bytes, and the server compares those of UTF-8.
  const headers = key ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` } : {};
  const sending = request && { method: "POST", body: JSON.stringify(request) };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(route, { headers, signal, cache: "no-store", ...sending }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  if (signal.aborted) throw problem(`The server has not answered in ${TIMEOUT_MS / 1000} seconds.`, true);
  throw response ? refusal(response, answer?.detail, key) : problem("The server cannot be reached.", true);
}

const last = { text: "", answer: null, error: null, model: "", modelError: null };
const showProblem = () => say("problem", (last.error ?? last.modelError)?.message ?? "");

function showWaiting(isWaiting) {
  say("waiting", isWaiting ? "Waiting for the server…" : "");
  byId("result").setAttribute("aria-busy", isWaiting);
}

async function explain(text, label) {
  const timer = setTimeout(showWaiting, WAITING_MS, true);
  Object.assign(last, { text, answer: null });
  try {
    if (text.trim()) Object.assign(last, { answer: await ask("explain", { text, label }), modelError: null });
    last.error = null;
  } catch (error) {
    last.error = error;
  }
  clearTimeout(timer);
  showWaiting(false);
  show(last.answer);
  showProblem();
}

// One request at a time: answers cannot overtake each other, and fast typing cannot pile them up.
let busy = false;
let outdated = false;
let chosen;

async function update(label) {
  chosen = label;
  outdated = true;
  if (busy) return;
  busy = true;
  while (outdated) {
    outdated = false;
    await explain(byId("text").value, chosen);
  }
  busy = false;
}

// Names the model, and asks again if it has changed, or if the answer that is shown is not the text's.
async function checkModel() {
  try {
    const model = await ask("model");
    const identity = JSON.stringify([model.name, model.version, model.modified]);
    const isNew = (last.model && identity !== last.model) || (last.answer && last.answer.version !== model.version);
    Object.assign(last, { model: identity, modelError: null });
    showModel(model);
    if (!busy && (isNew || last.error?.isPassing || last.text !== byId("text").value)) update();
  } catch (error) {
    last.modelError = error;
  }
  showProblem();
}

async function poll() {
  if (!document.hidden) await checkModel();
  setTimeout(poll, POLL_MS);
}

document.addEventListener("input", () => update());
// Going back restores the text without an input event.
window.addEventListener("pageshow", () => update());
poll();
