// Lays out a graph in columns, from left to right. It knows nothing of the page.
"use strict";

const ROW_GAP = 6;
const LANE_HEIGHT = 2;
const SWEEPS = 8;
const COLUMN_GAP = { least: 44, most: 130 };

const sum = (values) => values.reduce((total, value) => total + value, 0);

// Gives each node a column after its sources and not before its `earliest`, and then moves it up
// to its first user. An edge that closes a cycle is left to point backwards.
function assignColumns(nodes, edges) {
  const users = new Map(nodes.map((node) => [node, []]));
  for (const edge of edges) users.get(edge.from).push(edge.to);
  const place = new Map();
  const visit = (node) => {
    if (place.has(node)) return;
    place.set(node, Infinity);
    users.get(node).forEach(visit);
    place.set(node, usersFirst.push(node));
  };
  const usersFirst = [];
  nodes.forEach(visit);
  const later = (node) => users.get(node).filter((user) => place.get(user) < place.get(node));
  for (const node of nodes) node.column = node.earliest ?? 0;
  for (const node of [...usersFirst].reverse()) {
    for (const user of later(node)) user.column = Math.max(user.column, node.column + 1);
  }
  for (const node of usersFirst) {
    if (later(node).length) node.column = Math.min(...later(node).map((user) => user.column)) - 1;
  }
}

// Nodes come with `column`, `width` and `height`, and get `x` and the `y` of their middle.
// Each edge gets the `lanes` by which it passes the columns between its ends.
// The columns spread out to fill `room`, within limits.
// Nodes that are `loose` have no edges, and fill rows below the rest.
function layOut(nodes, edges, room) {
  const linked = nodes.filter((node) => !node.loose);
  const size = linked.length ? inColumns(linked, edges, room) : { width: 0, height: 0 };
  const limit = Math.max(size.width, room);
  let [x, top] = [0, size.height && size.height + COLUMN_GAP.least];
  for (const node of nodes.filter(({ loose }) => loose)) {
    if (x + node.width > limit) [x, top] = [0, size.height + ROW_GAP];
    Object.assign(node, { x, y: top + node.height / 2 });
    size.width = Math.max(size.width, x + node.width);
    size.height = Math.max(size.height, top + node.height);
    x += node.width + ROW_GAP;
  }
  return size;
}

function inColumns(nodes, edges, room) {
  const columns = [];
  const add = (node) => {
    (columns[node.column] ??= []).push(Object.assign(node, { left: new Set(), right: new Set() }));
    return node;
  };
  nodes.forEach(add);
  const lanesOf = new Map(nodes.map((node) => [node, []]));
  for (const edge of edges) {
    edge.lanes = [];
    if (edge.aside || edge.from.column >= edge.to.column) continue;
    // The long edges of one node share their lanes, so that they leave it as a bundle.
    const shared = lanesOf.get(edge.from);
    for (let column = edge.from.column + 1; column < edge.to.column; column++) {
      edge.lanes.push((shared[column] ??= add({ column, width: 0, height: LANE_HEIGHT })));
    }
    [edge.from, ...edge.lanes, edge.to].reduce((before, after) => {
      before.right.add(after);
      after.left.add(before);
      return after;
    });
  }
  const filled = columns.filter(Boolean);
  const height = Math.max(...filled.map(heightOf));
  untangle(filled, height);
  const spans = filled.map((column) => Math.max(...column.map((node) => node.width)));
  const share = (room - sum(spans)) / Math.max(1, filled.length - 1);
  const gap = Math.floor(Math.min(COLUMN_GAP.most, Math.max(COLUMN_GAP.least, share)));
  let x = 0;
  filled.forEach((column, index) => {
    column.forEach((node, row) => Object.assign(node, { x, row, span: spans[index] }));
    x += spans[index] + gap;
  });
  return { width: x - gap, height };
}

function heightOf(column) {
  return sum(column.map((node) => node.height + ROW_GAP)) - ROW_GAP;
}

// Sweeps to and fro, and draws each node towards the middle of its neighbours.
function untangle(columns, height) {
  for (const column of columns) settle(column, column.map(() => height / 2), height);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const [order, side] = sweep % 2 ? [columns, "left"] : [[...columns].reverse(), "right"];
    for (const column of order) {
      for (const node of column) {
        const neighbours = node[side].size ? node[side] : [...node.left, ...node.right];
        const places = [...neighbours].map((neighbour) => neighbour.y);
        node.wish = places.length ? sum(places) / places.length : node.y;
      }
      column.sort((a, b) => a.wish - b.wish);
      settle(column, column.map((node) => node.wish), height);
    }
  }
}

// The places nearest to the wishes at which no nodes overlap: adjacent violators are pooled.
function settle(column, wishes, height) {
  const pools = [];
  let packed = 0;
  column.forEach((node, index) => {
    node.y = packed + node.height / 2;
    packed += node.height + ROW_GAP;
    const pool = { nodes: [node], pull: wishes[index] - node.y };
    const shift = ({ nodes, pull }) => pull / nodes.length;
    while (pools.length && shift(pools.at(-1)) > shift(pool)) {
      const above = pools.pop();
      pool.nodes.push(...above.nodes);
      pool.pull += above.pull;
    }
    pools.push(pool);
  });
  const slack = height - heightOf(column);
  for (const { nodes, pull } of pools) {
    for (const node of nodes) node.y += Math.min(slack, Math.max(0, pull / nodes.length));
  }
}

// The SVG path of an edge. One that does not lead rightwards ends on its user's right side.
// The edges of one `hub` share an upright trunk, set off from the trunks of its neighbours.
function edgePath({ from, to, lanes, hub }, arrowLength) {
  let [x, y] = [from.x + from.width, from.y];
  if (from.column >= to.column) {
    const end = to.x + to.width + arrowLength;
    const start = from.column === to.column ? x : from.x;
    const bend = from.column === to.column ? x + 52 : (start + end) / 2;
    return `M${start} ${y}C${bend} ${y} ${bend} ${to.y} ${end} ${to.y}`;
  }
  let path = `M${x} ${y}H${(x = from.x + from.span)}`;
  for (const stop of [...lanes, { x: to.x - arrowLength, y: to.y, span: 0 }]) {
    const middle = (x + stop.x) / 2;
    const turn = Math.max(-8, Math.min(8, (stop.y - y) / 2));
    path += hub
      ? `H${middle - 8 + 6 * ((hub.row % 3) - 1)}q8 0 8 ${turn}V${stop.y - turn}q0 ${turn} 8 ${turn}`
      : `C${middle} ${y} ${middle} ${stop.y} ${stop.x} ${stop.y}`;
    path += `H${stop.x + stop.span}`;
    [x, y] = [stop.x + stop.span, stop.y];
  }
  return path;
}
