// The map as a control: pointing, dragging, zooming and the keyboard.

import { Camera } from "./camera.js";
import { byId, element, show } from "./dom.js";
import { percent } from "./format.js";
import { layOut, middle } from "./layout.js";
import { describe, endAt, portLabel } from "./model.js";
import { paint, readTheme } from "./paint.js";
import { BADGE_RADIUS } from "./shapes.js";

const ZOOM_STEP = 1.6;
const READABLE_WIDTH = 110;
const CLICK_SLACK = 4;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STATES = { silent: "does not answer", unreachable: "cannot be reached" };

const holds = (box, { x, y }) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;

function tipFor({ node, port }) {
  const end = endAt(node, port);
  if (end) {
    const state = `${end.link.state} · ${end.link.rate} · load ${percent(end.link.load)}`;
    return [`${portLabel(node, port)} ↔ ${portLabel(end.peer, end.peerPort)}`, element("small", {}, state)];
  }
  const faults = node.ends.filter(({ link }) => link.severity).length;
  const findings = faults ? ` · findings on ${faults} of its links` : "";
  const state = STATES[node.state] || `load ${percent(node.load)}${findings}`;
  return [element("strong", {}, node.name), element("small", {}, describe(node)), element("small", {}, state)];
}

export class FabricMap {
  // `select` is told of the place that the user picks, or of null.
  constructor(select) {
    this.select = select;
    this.canvas = byId("canvas");
    this.camera = new Camera();
    this.scene = null;
    this.badges = [];
    this.pointers = new Map();
    this.listen();
  }

  listen() {
    const { canvas } = this;
    const on = (type, handle) => canvas.addEventListener(type, (event) => this.scene && handle(event));
    on("pointerdown", (event) => this.press(event));
    on("pointermove", (event) => this.move(event));
    on("pointerup", (event) => this.release(event));
    on("pointercancel", (event) => this.pointers.delete(event.pointerId));
    on("pointerleave", () => this.tell(null));
    on("blur", () => this.moveCursor(null));
    on("keydown", (event) => this.type(event));
    on("dblclick", (event) => this.zoom(ZOOM_STEP ** 2, { x: event.offsetX, y: event.offsetY }));
    on("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 33 : 1);
      this.zoom(Math.exp(-pixels / 400), { x: event.offsetX, y: event.offsetY });
    });
    byId("zoom-in").addEventListener("click", () => this.zoom(ZOOM_STEP));
    byId("zoom-out").addEventListener("click", () => this.zoom(1 / ZOOM_STEP));
    byId("zoom-fit").addEventListener("click", () => this.zoom(0));
    new ResizeObserver(() => this.redraw()).observe(canvas);
    window.addEventListener("resize", () => this.scene && this.arrange(this.scene.model));
  }

  // For the room that the map has while no details are shown.
  arrange(model) {
    const height = this.canvas.clientHeight + byId("details").offsetHeight;
    this.layout = layOut(model, this.canvas.clientWidth, height);
    this.camera.world = this.layout;
    this.redraw();
  }

  show(model, byLoad, lit) {
    const old = this.scene;
    if (!old || old.model.topology !== model.topology) this.arrange(model);
    const cursor = old && old.cursor && model.byGuid.get(old.cursor.guid);
    this.scene = { model, byLoad, lit, cursor };
    this.redraw();
  }

  redraw() {
    if (this.frame) return;
    this.frame = requestAnimationFrame(() => {
      this.frame = null;
      if (this.scene) this.draw();
    });
  }

  measure() {
    this.camera.screen = { width: this.canvas.clientWidth, height: this.canvas.clientHeight };
    return this.camera.screen;
  }

  draw() {
    const { canvas, camera, layout } = this;
    const { width, height } = this.measure();
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.badges = paint(pen, { ...this.scene, camera, layout, theme: readTheme() });
    canvas.dataset.badges = this.badges.length;
  }

  zoom(factor, point) {
    this.camera.zoomBy(factor, point);
    this.tell(null);
    this.redraw();
  }

  // Comes as close to the nodes as their names need.
  reveal(nodes) {
    const cells = nodes.map((node) => this.layout.cells[node.index]);
    const narrowest = Math.min(...cells.map((cell) => cell.width));
    this.measure();
    this.camera.frame(cells, narrowest < READABLE_WIDTH / 2 ? READABLE_WIDTH / narrowest : 1);
    this.redraw();
  }

  placeAt(point) {
    const badge = this.badges.find(({ x, y }) => Math.hypot(x - point.x, y - point.y) <= BADGE_RADIUS + 1);
    if (badge) return badge;
    const index = this.layout.cells.findIndex((cell) => !cell.isHidden && holds(this.camera.project(cell), point));
    return index < 0 ? null : { node: this.scene.model.nodes[index] };
  }

  tell(place, point) {
    const tip = byId("tip");
    tip.hidden = !place;
    this.canvas.classList.toggle("pointing", Boolean(place));
    if (!place) return;
    show(tip, tipFor(place));
    const { width, height } = this.camera.screen;
    const isLow = point.y + tip.offsetHeight + 50 > height;
    tip.style.left = `${Math.max(0, Math.min(point.x + 14, width - 345))}px`;
    tip.style.top = `${isLow ? point.y - tip.offsetHeight - 14 : point.y + 18}px`;
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    this.dragged = this.pointers.size > 1 ? Infinity : 0;
  }

  move(event) {
    const point = { x: event.offsetX, y: event.offsetY };
    const last = this.pointers.get(event.pointerId);
    if (!last) {
      this.tell(this.placeAt(point), point);
      return;
    }
    const other = [...this.pointers.values()].find((pointer) => pointer !== last);
    const reach = (from) => Math.hypot(from.x - other.x, from.y - other.y) || 1;
    this.pointers.set(event.pointerId, point);
    this.dragged += Math.hypot(point.x - last.x, point.y - last.y);
    if (other) this.camera.zoomBy(reach(point) / reach(last), other);
    else this.camera.pan(point.x - last.x, point.y - last.y);
    this.tell(null);
    this.redraw();
  }

  release(event) {
    if (this.pointers.delete(event.pointerId) && this.dragged <= CLICK_SLACK) {
      this.tell(null);
      this.select(this.placeAt({ x: event.offsetX, y: event.offsetY }));
    }
  }

  moveCursor(node) {
    this.scene.cursor = node;
    this.redraw();
    if (!node) {
      this.tell(null);
      return;
    }
    const cell = this.layout.cells[node.index];
    const { width, height } = this.camera.screen;
    const shown = this.camera.project(cell);
    if (!holds({ x: 0, y: 40, width: width - shown.width, height: height - 70 - shown.height }, shown)) {
      this.camera.frame([cell], this.camera.zoom);
    }
    const { x, y, height: below } = this.camera.project(cell);
    this.tell({ node }, { x, y: y + below });
  }

  // The nearest node in a direction, where being off to the side counts for more than distance.
  neighbour(node, [right, down]) {
    const { cells } = this.layout;
    const from = cells[node.index];
    let best = { cost: Infinity, index: node.index };
    cells.forEach((cell, index) => {
      const [x, y] = [middle(cell) - middle(from), cell.y - from.y];
      const ahead = x * right + y * down;
      const cost = ahead + Math.abs(x * down) + 4 * Math.abs(y * right);
      if (!cell.isHidden && ahead > 0.01 && cost < best.cost) best = { cost, index };
    });
    return this.scene.model.nodes[best.index];
  }

  type(event) {
    const { cursor, lit, model } = this.scene;
    const arrow = ARROWS[event.key];
    const zoom = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, "0": 0 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow && event.shiftKey) {
      this.camera.pan(-80 * arrow[0], -80 * arrow[1]);
      this.redraw();
    } else if (arrow) {
      const start = lit.nodes[0] || model.nodes[this.layout.boxes[0].nodes[0]];
      this.moveCursor(cursor ? this.neighbour(cursor, arrow) : start);
    } else if (zoom !== undefined) {
      this.zoom(zoom, cursor && this.camera.project(this.layout.cells[cursor.index]) || undefined);
    } else if (event.key === "Enter" && cursor) {
      this.select({ node: cursor });
    } else {
      return;
    }
    event.preventDefault();
  }
}
