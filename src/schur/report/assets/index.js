// The index: the graph and the list of results. The state of both is the query of the URL.
"use strict";

const PAGE_SIZE = 30;
const IS_SMALL = RESULTS.length <= MOST_NODES;
const DOTS_HELP = RESULTS.length > 40 && RESULTS.some(({ status }) => !["cited", "missing"].includes(status));
const DEFAULTS = {
  focus: "", direction: "both", depth: "1", cited: "auto",
  q: "", status: "", kind: "", origin: "", among: "", order: "status",
};
const GRAPH_KEYS = ["focus", "direction", "depth", "cited"];
const STATUS_ORDER = ["error", "refuted", "unknown", "grounded", "proved", "missing", "cited"];
const ORDERS = {
  status: (a, b) => STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status) || b.held - a.held,
  held: (a, b) => b.held - a.held,
  id: (a, b) => a.id.localeCompare(b.id),
};

const byId = (id) => document.getElementById(id);
const controls = [...document.querySelectorAll(".controls [name]")];
const chart = new Chart(byId("library-chart"));
let state = {};
let inGraph = new Set();

function readState() {
  const query = new URLSearchParams(location.search);
  const before = state;
  state = {};
  for (const control of controls) {
    const { name } = control;
    const value = query.get(name) ?? DEFAULTS[name];
    if (control.value !== value) control.value = value;
    if (control.selectedIndex < 0) control.value = DEFAULTS[name];
    state[name] = control.value;
  }
  if (GRAPH_KEYS.some((key) => state[key] !== before[key])) showGraph();
  showResults(PAGE_SIZE);
}

function addressOf(changes, hash) {
  const changed = Object.entries({ ...state, ...changes }).filter(([key, value]) => value !== DEFAULTS[key]);
  return `?${new URLSearchParams(changed)}${hash}`;
}

// A link to another state, which needs no reloading.
function stateLink(selector, text, changes, target) {
  const link = element(selector, { href: addressOf(changes, `#${target}`) }, text);
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", addressOf(changes, `#${target}`));
    readState();
    byId(target).scrollIntoView();
    byId(target).querySelector(".view, #found a")?.focus({ preventScroll: true });
  };
  return link;
}

function matching(words) {
  const wanted = words.toLowerCase().split(/\s+/);
  return RESULTS.filter((result) => {
    result.searched ??= `${result.id} ${result.text}`.toLowerCase();
    return wanted.every((word) => result.searched.includes(word));
  });
}

// A library too large to draw starts at a result with a screenful of neighbours on each side.
function defaultFocus() {
  const weight = (result) => -Math.abs(result.deps.length - 9) - Math.abs(result.users.length - 9);
  return RESULTS.reduce((best, result) => (weight(result) > weight(best) ? result : best));
}

function showGraph() {
  const asked = BY_ID.get(state.focus) ?? (state.focus ? matching(state.focus)[0] : null);
  const focus = asked ?? (IS_SMALL ? null : defaultFocus());
  const isShown = (result) => state.cited !== "hidden" || result.status !== "cited" || result === focus;
  const note = [state.focus && !asked ? `No result matches “${state.focus}”. ` : ""];
  let graph;
  if (focus) {
    const around = distances(focus, state.direction, state.depth === "all" ? Infinity : Number(state.depth));
    const shown = new Map([...around].filter(([result]) => isShown(result)));
    graph = neighbourhood(shown);
    inGraph = new Set([...shown.keys()].filter((result) => result !== focus));
    note.push(...describe(focus));
  } else {
    inGraph = new Set(RESULTS.some(isShown) ? RESULTS.filter(isShown) : RESULTS);
    const dots = state.cited === "auto" && DOTS_HELP;
    graph = wholeGraph([...inGraph], dots);
    note.push(`The whole graph, ${counted(inGraph.size, "result")}. `);
    if (dots) note.push("Each small circle is a cited-only result. ");
    note.push("Choose a focus to read a part of it.");
  }
  for (const name of ["direction", "depth"]) document.getElementsByName(name)[0].disabled = !focus;
  byId("graph-note").replaceChildren(...note);
  drawResults(chart, graph, (result) => {
    const link = stateLink("a.refocus", "◎", { focus: result.id }, "graph");
    return Object.assign(link, { title: "Focus on it", ariaLabel: `Focus on ${result.id}` });
  });
}

function describe(focus) {
  const beneath = distances(focus, "beneath", Infinity).size - 1;
  const everything = (direction) => ({ focus: focus.id, direction, depth: "all", among: "graph" });
  return [
    linkTo(focus, titleOf(focus, focus.short || undefined)),
    " rests on ",
    stateLink("a", counted(beneath, "result"), everything("beneath"), "results"),
    ". A change to it would affect ",
    stateLink("a", counted(focus.held, "result"), everything("above"), "results"),
    inGraph.size >= MOST_NODES ? `. The nearest ${MOST_NODES} are drawn. ` : ". ",
    IS_SMALL ? stateLink("a", "Back to the whole graph", { focus: "" }, "graph") : "",
  ];
}

function showResults(limit) {
  const found = matching(state.q)
    .filter((result) => ["status", "kind", "origin"].every((key) => !state[key] || result[key] === state[key]))
    .filter((result) => !state.among || inGraph.has(result))
    .sort(ORDERS[state.order]);
  const lines = found.slice(0, limit).map((result) => {
    const facts = element("small", {}, `${result.kind} · holds up ${result.held.toLocaleString("en")}`);
    const toGraph = stateLink("a.action", "graph", { focus: result.id }, "graph");
    const words = element("span", {}, linkTo(result, titleOf(result)), " ", facts, toGraph);
    return element("li", {}, statusMark(result.status), words);
  });
  byId("found").replaceChildren(...lines);
  byId("found-note").textContent = found.length ? counted(found.length, "result") : "No result matches.";
  byId("more").hidden = found.length <= limit;
  byId("more").onclick = () => {
    showResults(4 * limit);
    byId("found").children[limit].querySelector("a").focus();
  };
}

for (const control of controls) {
  control.form.onsubmit = (event) => event.preventDefault();
  control.addEventListener(control.name === "q" ? "input" : "change", () => {
    const record = GRAPH_KEYS.includes(control.name) ? "pushState" : "replaceState";
    history[record](null, "", addressOf({ [control.name]: control.value }, `#${control.closest("section").id}`));
    readState();
  });
}
document.getElementsByName("focus")[0].addEventListener("input", ({ target }) => {
  const suggestions = matching(target.value).slice(0, PAGE_SIZE);
  byId("ids").replaceChildren(...suggestions.map((result) => new Option(result.text, result.id)));
});
addEventListener("popstate", readState);
readState();
// The graph has just changed the height of the page.
byId(location.hash.slice(1))?.scrollIntoView();
