// A chart that enlarges, pans and zooms. Nodes are HTML, so they are real links with real maths.
"use strict";

const MARGIN = 20;
const SCROLLBAR = 16;
const ARROW = 7;
const SMALLEST_READABLE = 0.72;

function element(selector, properties = {}, ...children) {
  const [name, ...classes] = selector.split(".");
  const made = Object.assign(document.createElement(name), properties);
  made.classList.add(...classes);
  made.append(...children);
  return made;
}

function svgElement(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

class Chart {
  constructor(frame) {
    this.frame = frame;
    this.canvas = element("div.canvas");
    this.sizer = element("div.sizer", {}, this.canvas);
    this.view = element("div.view", { tabIndex: 0 }, this.sizer);
    this.peek = element("div.peek");
    const button = (text, ariaLabel, onclick) =>
      element("button", { type: "button", ariaLabel, title: ariaLabel, onclick }, text);
    this.enlarger = button("Enlarge", "Enlarge", () => this.enlarge(!this.enlarged));
    const tools = [
      button("−", "Zoom out", () => this.zoom(this.scale / 1.25)),
      button("+", "Zoom in", () => this.zoom(this.scale * 1.25)),
      button("Fit", "Fit all of it", () => this.fit()),
      this.enlarger,
    ];
    frame.append(element("div.tools", {}, this.peek, ...tools), this.view);
    this.listen();
  }

  // A node has `column`, `element` and perhaps `peek`. An edge has `from`, `to`, `kind`, and
  // `aside` if it is shown only while one of its ends is pointed at. `headings` are by column.
  draw({ nodes, edges, centre, headings = [] }) {
    this.canvas.replaceChildren(...nodes.map((node) => node.element));
    Object.assign(this, { nodes, edges, centre, selected: null });
    for (const node of nodes) {
      Object.assign(node, { width: node.element.offsetWidth, height: node.element.offsetHeight });
    }
    const { width, height } = layOut(nodes, edges, this.view.offsetWidth - 2 * MARGIN - SCROLLBAR);
    const top = MARGIN + (headings.length ? 14 : 0);
    this.size = { width: width + 2 * MARGIN, height: height + top + MARGIN };
    this.origin = { x: MARGIN, y: top };
    for (const node of nodes) {
      node.element.style = `left: ${MARGIN + node.x}px; top: ${top + node.y - node.height / 2}px`;
      for (const type of ["pointerenter", "focusin"]) {
        node.element.addEventListener(type, () => this.highlight(node));
      }
      for (const type of ["pointerleave", "focusout"]) {
        node.element.addEventListener(type, () => this.highlight(this.selected));
      }
    }
    headings.forEach((text, column) => {
      const { x, span } = nodes.find((node) => node.column === column);
      const style = `left: ${MARGIN + x}px; width: ${span}px`;
      if (text) this.canvas.append(element("div.level", { style }, text));
    });
    this.canvas.prepend(this.drawEdges());
    this.highlight(null);
    this.reset();
  }

  drawEdges() {
    const arrow = (tone) =>
      svgElement(
        "marker",
        { id: `${this.frame.id}-${tone}`, class: tone, markerUnits: "userSpaceOnUse", orient: "auto" },
        svgElement("path", { d: `M0 -3.5L${ARROW} 0L0 3.5Z` }),
      );
    const markers = ["cited", "used", "uncited"].map(arrow);
    for (const edge of this.edges) {
      const tip = `url(#${this.frame.id}-${edge.kind})`;
      edge.element = svgElement("path", { d: edgePath(edge, ARROW), "marker-end": tip });
      edge.element.classList.add("edge", edge.kind);
      edge.element.classList.toggle("aside", Boolean(edge.aside));
    }
    const ordered = [...this.edges].sort((a, b) => a.kind.localeCompare(b.kind));
    const shift = `translate(${this.origin.x} ${this.origin.y})`;
    const lines = svgElement("g", { transform: shift }, ...ordered.map((edge) => edge.element));
    return svgElement("svg", { ...this.size, "aria-hidden": true }, ...markers, lines);
  }

  select(node) {
    this.selected?.element.classList.remove("selected");
    node.element.classList.add("selected");
    this.highlight((this.selected = node));
  }

  highlight(node) {
    const near = new Set([node]);
    for (const edge of this.edges) {
      const touches = edge.from === node || edge.to === node;
      edge.element.classList.toggle("lit", touches);
      if (touches) near.add(edge.from).add(edge.to);
    }
    for (const other of this.nodes) other.element.classList.toggle("lit", near.has(other));
    this.canvas.classList.toggle("pointing", Boolean(node));
    this.peek.replaceChildren(...(node?.peek?.() ?? []));
  }

  // As wide as the view, unless the text would be too small; then it starts at the centre node.
  reset() {
    this.view.style.height = "";
    const fitting = this.view.offsetWidth / (this.size.width + SCROLLBAR);
    this.zoom(Math.min(this.enlarged ? 1.25 : 1, Math.max(SMALLEST_READABLE, fitting)));
    if (!this.enlarged) this.view.style.height = `${this.view.offsetHeight + 1}px`;
    const { x, y, width } = this.centre ?? { x: 0, y: 0, width: 0 };
    this.view.scrollTo(
      (this.origin.x + x + width / 2) * this.scale - this.view.clientWidth / 2,
      (this.origin.y + y) * this.scale - this.view.clientHeight / 2,
    );
  }

  fit() {
    const { clientWidth, clientHeight } = this.view;
    this.zoom(Math.min(clientWidth / this.size.width, clientHeight / this.size.height));
  }

  // The point of the view at `x`, `y` stays where it is.
  zoom(scale, x = this.view.clientWidth / 2, y = this.view.clientHeight / 2) {
    const before = this.scale ?? 1;
    const left = this.view.scrollLeft + x - this.sizer.offsetLeft;
    const top = this.view.scrollTop + y - this.sizer.offsetTop;
    this.scale = Math.min(3, Math.max(0.05, scale));
    this.canvas.style.transform = `scale(${this.scale})`;
    this.sizer.style.width = `${Math.floor(this.size.width * this.scale)}px`;
    this.sizer.style.height = `${Math.floor(this.size.height * this.scale)}px`;
    this.view.scrollTo((left * this.scale) / before - x, (top * this.scale) / before - y);
  }

  enlarge(enlarged) {
    this.enlarged = this.frame.classList.toggle("enlarged", enlarged);
    const words = enlarged ? "Close" : "Enlarge";
    Object.assign(this.enlarger, { textContent: words, ariaLabel: words, title: words });
    this.reset();
  }

  // The view scrolls natively, which gives panning by touch and by the arrow keys.
  listen() {
    this.frame.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      if (event.key === "Escape" && this.enlarged) this.enlarge(false);
      if (event.key === "+" || event.key === "=") this.zoom(this.scale * 1.25);
      if (event.key === "-") this.zoom(this.scale / 1.25);
    });
    this.view.addEventListener("scroll", () => {
      for (const heading of this.canvas.querySelectorAll(".level")) {
        heading.style.top = `${this.view.scrollTop / this.scale - 1}px`;
      }
    });
    this.view.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const { left, top } = this.view.getBoundingClientRect();
      const factor = Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 200);
      this.zoom(this.scale * factor, event.clientX - left, event.clientY - top);
    });
    this.sizer.addEventListener("pointerdown", (event) => {
      if (event.pointerType === "mouse" && !event.target.closest(".node")) {
        this.sizer.setPointerCapture(event.pointerId);
      }
    });
    this.sizer.addEventListener("pointermove", (event) => {
      if (this.sizer.hasPointerCapture(event.pointerId)) {
        this.view.scrollBy(-event.movementX, -event.movementY);
      }
    });
  }
}
