// Draws the map. A scene holds the model, its layout, the camera, the colouring and what is lit.

import { isKnown } from "./format.js";
import { middle } from "./layout.js";
import { isSwitch, meanLoad, worse } from "./model.js";
import { badge, cable, fillBox, fits, flag, inset, label, outline, setFont } from "./shapes.js";

export const LOAD_STEPS = 5;
const MOST_FAULTY_CABLES = 400;
const MOST_BADGES = 1500;
const SMALLEST_LABELLED = { width: 34, height: 10 };
const DASHES = { error: [5, 4], warning: [] };
const COLOURS = ["page", "ground", "box", "rule", "text", "faint", "accent", "wire", "switch", "host",
  "warning", "error", "unknown", "load-0", "load-1", "load-2", "load-3", "load-4"];

export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
}

const loadStep = (load) => Math.min(LOAD_STEPS - 1, Math.floor(load * LOAD_STEPS));
const isFault = (severity) => severity === "error" || severity === "warning";
const holdsLabel = (box) => box.width >= SMALLEST_LABELLED.width && box.height >= SMALLEST_LABELLED.height;
const cellOf = (scene, node) => scene.camera.project(scene.layout.cells[node.index]);

const isInStack = ({ layout }, { a, b }) =>
  [a, b].some((node) => isSwitch(node) && !layout.cells[node.index].box.inOneRow);

// A host has few links, so their faults are shown as its own.
function severityOf(node) {
  return isSwitch(node) ? node.severity
    : node.ends.reduce((severity, end) => worse(severity, end.link.severity), node.severity);
}

// The colours of a node's cell and of its name.
function coloursOf(node, { theme, byLoad }) {
  if (byLoad) {
    if (!isKnown(node.load)) return [theme.unknown, theme.text];
    const step = loadStep(node.load);
    return [theme[`load-${step}`], step >= 3 ? theme.page : theme.text];
  }
  const severity = severityOf(node);
  if (isFault(severity)) return [theme[severity], severity === "error" ? theme.page : "#000"];
  if (node.state !== "ok") return [theme.unknown, theme.text];
  return [isSwitch(node) ? theme.switch : theme.host, theme.text];
}

function paintBundles(pen, scene) {
  const { camera, layout, model, theme } = scene;
  const thickest = Math.max(1, ...layout.bundles.map((bundle) => bundle.links.length));
  const crowding = Math.sqrt(layout.bundles.length / camera.zoom);
  const alpha = Math.min(0.7, 4 / crowding) * (scene.lit.links.length ? 0.4 : 1);
  const draw = (from, to, links, width, strength) => {
    const load = scene.byLoad ? meanLoad(links()) : null;
    const style = { colour: theme.wire, width, alpha: strength };
    if (isKnown(load)) {
      style.colour = theme[`load-${Math.max(1, loadStep(load))}`];
      style.width *= 0.6 + 1.6 * load;
      style.alpha = Math.min(1, 1.5 * strength);
    }
    cable(pen, camera.project(from), camera.project(to), style);
  };
  for (const { from, to, links } of layout.bundles) {
    const width = 1 + Math.min(Math.log2(thickest), 30 / crowding) * (links.length / thickest);
    draw(from, to, () => links.map((index) => model.links[index]), width, alpha);
  }
  for (const { from, to } of layout.stems) {
    draw(from, to, () => to.nodes.map((index) => model.nodes[index]), 3, scene.lit.links.length ? 0.25 : 0.5);
  }
}

function paintCell(pen, scene, node, cell) {
  const box = inset(cell, Math.min(2, 0.1 * cell.height));
  const [colour, ink] = coloursOf(node, scene);
  fillBox(pen, box, colour, 3);
  if (scene.byLoad && isKnown(node.load) && box.height >= 5) {
    const height = box.height >= 16 ? 2.5 : 1;
    pen.fillStyle = ink;
    pen.fillRect(box.x, box.y + box.height - height, box.width * node.load, height);
  }
  if (node.state !== "ok" && box.height >= 4) outline(pen, box, scene.theme.text, 1, [2, 2]);
  if (holdsLabel(box)) label(pen, box, node.label, ink);
}

function paintCaption(pen, box, { caption, room, width }, theme) {
  setFont(pen, 10);
  const text = [caption, caption.split(/[-_ /]/)[0]]
    .find((choice) => fits(pen, choice, (box.width * room) / width - 2));
  if (!text) return;
  const textWidth = pen.measureText(text).width + 2;
  fillBox(pen, { x: middle(box) - textWidth / 2, y: box.y - 14, width: textWidth, height: 11 }, theme.ground, 3);
  pen.fillStyle = theme.faint;
  pen.fillText(text, middle(box), box.y - 8);
}

function paintBoxes(pen, scene) {
  const { camera, layout, model, theme } = scene;
  for (const group of layout.boxes) {
    const box = camera.project(group);
    if (!camera.sees(box)) continue;
    fillBox(pen, inset(box, -Math.min(3, box.width / 24)), theme.box, 5);
    if (group.caption) paintCaption(pen, box, group, theme);
    for (const index of group.nodes) {
      const cell = camera.project(layout.cells[index]);
      if (camera.sees(cell)) paintCell(pen, scene, model.nodes[index], cell);
    }
  }
}

function paintBands(pen, { camera, layout, theme }) {
  for (const band of layout.bands) {
    const y = camera.project({ x: 0, y: band.y }).y - 24;
    const text = `${band.title} · ${band.note}`;
    setFont(pen, 11, 600);
    const width = pen.measureText(text).width + 12;
    fillBox(pen, { x: 8, y: y - 8, width, height: 16 }, theme.ground, 4);
    pen.fillStyle = theme.faint;
    pen.fillText(text, 8 + width / 2, y);
  }
}

// Returns the badges, each with the place that it stands for.
function paintFaults(pen, scene) {
  const { model, theme } = scene;
  const badges = [];
  const trunks = model.links.filter((link) => isFault(link.severity) && isSwitch(link.a) && isSwitch(link.b));
  for (const link of trunks.slice(0, MOST_FAULTY_CABLES)) {
    // The links of a switch that is gone would only bury its own badge.
    const isOwn = link.a.state === "ok" && link.b.state === "ok";
    const colour = theme[link.severity];
    const cells = [link.a, link.b].map((node) => cellOf(scene, node));
    const style = { colour, width: isOwn ? 2 : 1, dashes: DASHES[link.severity], isInStack: isInStack(scene, link) };
    const point = cable(pen, ...cells, style);
    if (!isOwn) continue;
    for (const cell of cells) outline(pen, inset(cell, 1), colour, 1.5);
    badges.push({ ...point, severity: link.severity, node: link.a, port: link.a_port });
  }
  for (const node of model.nodes) {
    if (!isFault(severityOf(node))) continue;
    const cell = cellOf(scene, node);
    const point = holdsLabel(cell) ? { x: cell.x + cell.width - 3, y: cell.y + 1 }
      : { x: middle(cell), y: cell.y + cell.height / 2 };
    badges.push({ ...point, severity: severityOf(node), node });
  }
  return badges.filter((point) => scene.camera.sees({ ...point, width: 0, height: 0 }))
    .sort((a, b) => (a.severity === "error") - (b.severity === "error")).slice(-MOST_BADGES);
}

function paintLit(pen, scene) {
  const { lit, theme } = scene;
  for (const link of lit.links) {
    const isStrong = lit.strong.includes(link);
    const ends = [link.a, link.b];
    if (ends.some((node) => scene.layout.cells[node.index].isHidden)) continue;
    const [one, other] = ends.map((node) => cellOf(scene, node));
    const isFaulty = isFault(link.severity);
    cable(pen, one, other, {
      colour: isFaulty ? theme[link.severity] : theme.accent,
      width: isStrong ? 3 : 1.1,
      alpha: isStrong ? 1 : 0.6 / (lit.strong.length ? 2 : 1),
      dashes: isFaulty ? DASHES[link.severity] : [],
      isInStack: isInStack(scene, link),
    });
    for (const cell of [one, other]) outline(pen, inset(cell, 0.5), theme.accent, 1);
  }
  for (const node of lit.nodes) outline(pen, inset(cellOf(scene, node), -2), theme.accent, 2.5);
}

function paintFlags(pen, scene) {
  for (const node of scene.lit.nodes) {
    const cell = cellOf(scene, node);
    const needsFlag = cell.width < 70 || !holdsLabel(inset(cell, 1)) || scene.layout.cells[node.index].isHidden;
    if (needsFlag && scene.camera.sees(cell)) flag(pen, cell, node.label, scene.theme, scene.camera.screen.width);
  }
}

// Returns the badges, for pointing at.
export function paint(pen, scene) {
  const { camera, cursor, theme } = scene;
  pen.clearRect(0, 0, camera.screen.width, camera.screen.height);
  paintBundles(pen, scene);
  paintBoxes(pen, scene);
  paintBands(pen, scene);
  const badges = paintFaults(pen, scene);
  paintLit(pen, scene);
  for (const point of badges) badge(pen, point, point.severity, theme);
  paintFlags(pen, scene);
  if (cursor) outline(pen, inset(cellOf(scene, cursor), -3), theme.text, 1.5, [3, 2]);
  return badges;
}
