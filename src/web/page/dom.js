// Builds the page from elements and text nodes alone, so that no name is ever read as markup.

import { shortName } from "./format.js";

export const byId = (id) => document.getElementById(id);

const present = (child) => child !== null && child !== undefined && child !== false;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (present(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(present));
  return node;
}

export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Each round replaces what is shown. Elements with a data-key keep their focus and scrolling.
export function show(container, ...children) {
  const keyed = () => [...container.querySelectorAll("[data-key]")];
  const focused = container.contains(document.activeElement) && document.activeElement.dataset.key;
  const scrolled = new Map(keyed().map((node) => [node.dataset.key, node.scrollTop]));
  container.replaceChildren(...children.flat(Infinity).filter(present));
  for (const node of keyed()) {
    if (scrolled.get(node.dataset.key)) node.scrollTop = scrolled.get(node.dataset.key);
    if (node.dataset.key === focused) node.focus({ preventScroll: true });
  }
}

// Each severity has a shape as well as a colour.
const MARKS = { error: "✖", warning: "▲", note: "●", good: "✔" };

export function mark(severity) {
  const attributes = { class: `mark ${severity}`, role: "img", "aria-label": severity };
  return element("span", attributes, MARKS[severity]);
}

// The program's messages name a place as "leaf03":8 (0x0002c90400001230). On the page the map says
// which node is meant, so the name alone will do.
export function sentence(text) {
  const parts = text.split(/"([^"]*)"(:\d+)? \((0x[0-9a-f]{16})\)/);
  const plain = (words) => words.replace(" <-> ", " ↔ ").replace(/(\d) s\b/g, "$1\u00a0s");
  const pieces = [plain(parts[0])];
  for (let at = 1; at < parts.length; at += 4) {
    const [name, port, guid, after] = parts.slice(at, at + 4);
    pieces.push(element("b", { title: guid }, shortName(name) || guid, port), plain(after));
  }
  return pieces;
}

export function meter(share) {
  const bar = element("span", { style: { width: `${100 * (share || 0)}%` } });
  return element("span", { class: "meter" }, bar);
}
