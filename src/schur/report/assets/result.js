// A result's page: its dependency tree, and the graph of its facts and steps.
"use strict";

function showTree(frame) {
  const focus = BY_ID.get(JSON.parse(frame.dataset.focus));
  const depth = JSON.parse(frame.dataset.depth);
  drawResults(new Chart(frame), neighbourhood(distances(focus, "beneath", depth)));
}

function showProof(frame) {
  const chart = new Chart(frame);
  const byId = new Map(JSON.parse(frame.dataset.nodes).map((node) => [node.id, node]));
  const nodes = [...byId.values()];
  const edges = JSON.parse(frame.dataset.edges).map(([from, to, kind]) => (
    { from: byId.get(from), to: byId.get(to), kind }
  ));
  const select = (node) => {
    const sources = edges.filter((edge) => edge.to === node);
    chart.select(node);
    for (const other of nodes) other.button.ariaPressed = other === node;
    document.getElementById("selection").replaceChildren(
      copyOf(node, true),
      sources.length ? element("h3", {}, "It rests on") : "",
      ...sources.map((edge) => copyOf(edge.from, false)),
    );
  };
  for (const node of nodes) {
    const properties = { type: "button", ariaLabel: `${node.kind} ${node.label}`, ariaPressed: false };
    node.button = element("button", properties, node.status ? statusMark(node.status) : "", node.label);
    node.button.onclick = () => select(node);
    node.element = element(`div.node.${node.kind}-node`, {}, node.button);
    node.peek = () => [...copyOf(node, false).querySelector(".words > *")?.childNodes ?? []];
  }
  assignColumns(nodes, edges);
  chart.draw({ nodes, edges });
  const selectTarget = () => byId.has(location.hash.slice(1)) && select(byId.get(location.hash.slice(1)));
  addEventListener("hashchange", selectTarget);
  selectTarget();
}

// A fact or a step as the page shows it, with its evidence unfolded or left out.
function copyOf(node, withEvidence) {
  const copy = document.getElementById(node.id).cloneNode(true);
  copy.removeAttribute("id");
  for (const details of copy.querySelectorAll("details")) details.open = withEvidence;
  if (!withEvidence) copy.querySelector(".tags")?.remove();
  return copy;
}

for (const [id, show] of [["tree-chart", showTree], ["proof-chart", showProof]]) {
  const frame = document.getElementById(id);
  if (frame) show(frame);
}
