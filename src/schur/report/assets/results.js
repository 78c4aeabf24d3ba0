// The results of `library.js`, and the graphs that are drawn of them.
"use strict";

const MOST_NODES = 300;
const MOST_EDGES = 60;
const MOST_LOOSE_IN_COLUMN = 3;
const CROWDED_COLUMN = 18;

const RESULTS = LIBRARY.rows.map(([id, kind, status, origin, held, deps, text, title, short]) => (
  { id, kind, status, origin, held, deps, text, title, short, users: [], applies: new Set() }
));
for (const result of RESULTS) {
  result.deps = result.deps.map((number) => RESULTS[number]);
  for (const dependency of result.deps) dependency.users.push(result);
}
for (const [lemma, user] of LIBRARY.used) RESULTS[user].applies.add(RESULTS[lemma]);
const BY_ID = new Map(RESULTS.map((result) => [result.id, result]));

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function statusMark(status) {
  const words = LIBRARY.words[status];
  const properties = { role: "img", ariaLabel: words, title: words };
  return element(`span.mark.${status}`, properties, LIBRARY.marks[status]);
}

// Titles are HTML that the report has already escaped and typeset.
function titleOf(result, html = result.title) {
  return element("span.title", { innerHTML: html });
}

function linkTo(result, ...children) {
  const href = result.status === "missing"
    ? `index.html?focus=${encodeURIComponent(result.id)}&direction=above#graph`
    : `${encodeURIComponent(result.id)}.html`;
  return element("a", { href }, ...children);
}

// Each result within `depth` steps of the focus, at its shortest distance; those beneath are negative.
function distances(focus, direction, depth) {
  const found = new Map([[focus, 0]]);
  for (const [side, links, sign] of [["beneath", "deps", -1], ["above", "users", 1]]) {
    if (direction !== side && direction !== "both") continue;
    let level = [focus];
    for (let distance = 1; distance <= depth && level.length; distance++) {
      level = [...new Set(level.flatMap((result) => result[links]))].filter((r) => !found.has(r));
      for (const result of level) found.set(result, sign * distance);
    }
  }
  return found;
}

function graphOf(results) {
  const nodes = new Map(results.map((result) => [result, { result }]));
  const edges = results.flatMap((user) =>
    user.deps.filter((dependency) => nodes.has(dependency)).map((dependency) => ({
      from: nodes.get(dependency),
      to: nodes.get(user),
      kind: user.applies.has(dependency) ? "used" : "cited",
    })),
  );
  return { nodes: [...nodes.values()], edges };
}

// The nearest results come first, and among equally near ones those that hold up the most.
function neighbourhood(distance) {
  const far = (result) => Math.abs(distance.get(result));
  const nearest = [...distance.keys()].sort((a, b) => far(a) - far(b) || b.held - a.held);
  const graph = graphOf(nearest.slice(0, MOST_NODES));
  const levelOf = (node) => distance.get(node.result);
  const levels = [...new Set(graph.nodes.map(levelOf))].sort((a, b) => a - b);
  for (const node of graph.nodes) node.column = levels.indexOf(levelOf(node));
  for (const edge of graph.edges) edge.aside = edge.to.column !== edge.from.column + 1;
  if (graph.edges.filter((edge) => !edge.aside).length > MOST_EDGES) pruneToTree(graph);
  const headings = levels.map((level) => {
    const size = nearest.filter((result) => distance.get(result) === level).length;
    const side = level < 0 ? "beneath" : "above";
    return level ? `${counted(Math.abs(level), "step")} ${side} · ${size}` : "";
  });
  return { ...graph, headings, centre: graph.nodes[0] };
}

// Too many arrows hide each other. Each node keeps one towards the centre: an arrow that a
// certificate uses if it has one, or else the one to the neighbour with the fewest branches so far.
function pruneToTree({ nodes, edges }) {
  const branches = new Map(nodes.map((node) => [node, 0]));
  const inward = new Map(nodes.map((node) => [node, []]));
  for (const edge of edges.filter(({ aside }) => !aside)) {
    const [outer, inner] = edge.from.column < nodes[0].column ? [edge.from, edge.to] : [edge.to, edge.from];
    inward.get(outer).push({ edge, inner });
    edge.aside = true;
  }
  const cost = ({ edge, inner }) => (edge.kind === "used" ? -1 : branches.get(inner));
  for (const choices of [...inward.values()].sort((a, b) => a.length - b.length)) {
    if (!choices.length) continue;
    const { edge, inner } = choices.reduce((best, choice) => (cost(choice) < cost(best) ? choice : best));
    Object.assign(edge, { aside: false, hub: inner });
    branches.set(inner, branches.get(inner) + 1);
  }
}

// An edge that a longer path implies is set aside, unless a certificate uses it.
// With `dots`, cited-only results are small circles, and the first columns are left to them.
function wholeGraph(results, dots) {
  const graph = graphOf(results);
  if (dots) {
    const cited = graphOf(results.filter(({ status }) => status === "cited"));
    assignColumns(cited.nodes, cited.edges);
    const deepest = Math.max(0, ...cited.nodes.map(({ column }) => column));
    for (const node of graph.nodes) {
      Object.assign(node, node.result.status === "cited" ? { dot: true } : { earliest: deepest });
    }
  }
  assignColumns(graph.nodes, graph.edges);
  const linked = new Set(graph.edges.flatMap(({ from, to }) => [from, to]));
  if (graph.nodes.length - linked.size > MOST_LOOSE_IN_COLUMN) {
    for (const node of graph.nodes) node.loose = !linked.has(node);
  }
  const shown = new Set(results);
  const beneath = new Map(results.map((result) => [result, distances(result, "beneath", Infinity)]));
  for (const edge of graph.edges) {
    const passes = (other) => other !== edge.from.result && beneath.get(other).has(edge.from.result);
    edge.aside = edge.kind === "cited" && edge.to.result.deps.some((r) => shown.has(r) && passes(r));
  }
  return graph;
}

function drawResults(chart, graph, action = () => "") {
  const crowd = [];
  for (const node of graph.nodes) crowd[node.column] = (crowd[node.column] ?? 0) + 1;
  const crowded = Math.max(CROWDED_COLUMN, 0.45 * Math.max(...crowd.filter(Boolean)));
  for (const node of graph.nodes) {
    const { result } = node;
    const link = linkTo(result, statusMark(result.status), titleOf(result, result.short || undefined));
    link.title = result.id;
    node.element = element(`div.node.result-node.is-${result.status}`, {}, link, action(result));
    node.element.classList.toggle("dot", Boolean(node.dot));
    node.element.classList.toggle("centre", node === graph.centre);
    node.element.classList.toggle("narrow", !graph.centre);
    node.element.classList.toggle("crowded", Boolean(graph.centre) && crowd[node.column] > crowded);
    node.peek = () => [element("b", {}, `${result.kind}, ${LIBRARY.words[result.status]}: `), titleOf(result)];
  }
  chart.draw(graph);
}
