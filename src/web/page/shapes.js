// The strokes that the map is drawn with, in screen pixels.

import { middle } from "./layout.js";

const FONT = "system-ui, sans-serif";
export const BADGE_RADIUS = 7;

export function inset({ x, y, width, height }, by) {
  return { x: x + by, y: y + by, width: width - 2 * by, height: height - 2 * by };
}

export function fillBox(pen, box, colour, radius) {
  pen.fillStyle = colour;
  if (box.height < 6) {
    pen.fillRect(box.x, box.y, box.width, box.height);
    return;
  }
  pen.beginPath();
  pen.roundRect(box.x, box.y, box.width, box.height, radius);
  pen.fill();
}

export function outline(pen, box, colour, lineWidth, dashes = []) {
  pen.strokeStyle = colour;
  pen.lineWidth = lineWidth;
  pen.setLineDash(dashes);
  pen.beginPath();
  pen.roundRect(box.x, box.y, box.width, box.height, 3);
  pen.stroke();
  pen.setLineDash([]);
}

// A switch in a stack has others above and below it, whose names a straight cable would cross out.
function aroundTheSide(upper, lower) {
  const [from, to] = [upper, lower].map(({ x, y, width, height }) => ({ x: x + width - 1, y: y + height / 2 }));
  const x = Math.max(from.x, to.x) + Math.min(22, 4 + upper.width / 6);
  return [from, { x, y: from.y }, { x, y: to.y }, to];
}

// From the edge of one box to the edge of another, leaving each on the side where the other is.
function edgeToEdge(upper, lower) {
  const lean = Math.tanh((middle(lower) - middle(upper)) / 400) * 0.4;
  const from = { x: middle(upper) + lean * upper.width, y: upper.y + upper.height };
  const to = { x: middle(lower) - lean * lower.width, y: lower.y };
  let bend = (from.y + to.y) / 2;
  if (to.y < from.y + 4) {
    from.y = upper.y;
    bend = upper.y - 12 - Math.min(70, Math.abs(to.x - from.x) / 6);
  }
  return [from, { x: from.x, y: bend }, { x: to.x, y: bend }, to];
}

// Returns the point halfway.
export function cable(pen, one, other, { colour, width, alpha = 1, dashes = [], isInStack = false }) {
  const [upper, lower] = one.y <= other.y ? [one, other] : [other, one];
  const isBelow = isInStack && upper.y < lower.y && Math.abs(middle(upper) - middle(lower)) < upper.width / 2;
  const [from, first, second, to] = (isBelow ? aroundTheSide : edgeToEdge)(upper, lower);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.globalAlpha = alpha;
  pen.setLineDash(dashes);
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  pen.bezierCurveTo(first.x, first.y, second.x, second.y, to.x, to.y);
  pen.stroke();
  pen.setLineDash([]);
  pen.globalAlpha = 1;
  const halfway = (axis) => (from[axis] + to[axis] + 3 * (first[axis] + second[axis])) / 8;
  return { x: halfway("x"), y: halfway("y") };
}

// A cross in a disc for an error, and a triangle for a warning, whatever the zoom.
export function badge(pen, { x, y }, severity, theme) {
  const radius = BADGE_RADIUS;
  pen.beginPath();
  if (severity === "error") {
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  } else {
    pen.moveTo(x, y - radius - 1);
    pen.lineTo(x + radius + 1, y + radius - 1);
    pen.lineTo(x - radius - 1, y + radius - 1);
    pen.closePath();
  }
  pen.lineJoin = "round";
  pen.strokeStyle = theme.ground;
  pen.lineWidth = 3;
  pen.stroke();
  pen.fillStyle = theme[severity];
  pen.fill();

  const strokes = severity === "error" ? [[-3, -3, 3, 3], [3, -3, -3, 3]] : [[0, -3, 0, 1.5], [0, 3, 0, 4.7]];
  pen.beginPath();
  for (const [x1, y1, x2, y2] of strokes) {
    pen.moveTo(x + x1, y + y1);
    pen.lineTo(x + x2, y + y2);
  }
  pen.strokeStyle = severity === "error" ? "#fff" : "#000";
  pen.lineWidth = 1.7;
  pen.stroke();
}

export function setFont(pen, size, weight = 400) {
  pen.font = `${weight} ${size}px ${FONT}`;
  pen.textBaseline = "middle";
  pen.textAlign = "center";
}

export const fits = (pen, text, width) => pen.measureText(text).width <= width;

// The end of a name tells it from its neighbours, so the start is what goes.
function shorten(pen, text, width) {
  if (fits(pen, text, width)) return text;
  const kept = Math.floor((text.length * width) / pen.measureText(text).width) - 2;
  return kept >= 3 ? `…${text.slice(-kept).replace(/^(?:[a-z]|[-_])(?=\d+$)/, "")}` : "";
}

export function label(pen, box, text, colour) {
  const width = box.width - 4;
  const y = box.y + box.height / 2 + 0.5;
  setFont(pen, Math.floor(Math.min(12, box.height - 2, Math.max(9, box.width / 8))));
  pen.fillStyle = colour;
  const halves = /^(.{3,}?)[- _](.{3,})$/.exec(text);
  if (!fits(pen, text, width) && halves && box.height >= 22) {
    pen.fillText(shorten(pen, halves[1], width), middle(box), y - 5.5);
    pen.fillText(shorten(pen, halves[2], width), middle(box), y + 5.5);
  } else {
    const first = text.split(" ")[0];
    pen.fillText(shorten(pen, fits(pen, text, width) ? text : first, width), middle(box), y);
  }
}

// A name on a flag above a cell that is too small to hold it.
export function flag(pen, cell, text, theme, screenWidth) {
  setFont(pen, 12, 600);
  const width = pen.measureText(text).width + 12;
  const x = Math.min(Math.max(middle(cell) - width / 2, 2), screenWidth - width - 2);
  fillBox(pen, { x, y: cell.y - 26, width, height: 19 }, theme.text, 4);
  pen.fillStyle = theme.page;
  pen.fillText(text, x + width / 2, cell.y - 16);
}
