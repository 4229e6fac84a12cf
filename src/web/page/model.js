// The document at api/fabric, with its indices turned into references.

import { byName, isKnown, shortName } from "./format.js";

const RANKS = { error: 2, warning: 1 };

export const worse = (a, b) => ((RANKS[b] || 0) > (RANKS[a] || 0) ? b : a);

export const isSwitch = (node) => node.type === "switch";

// A link as one of its nodes sees it.
function addEnd(link, node, port, peer, peerPort) {
  node.ends.push({ link, node, port, peer, peerPort });
}

export function meanLoad(links) {
  const loads = links.map((link) => link.load).filter(isKnown);
  return loads.length ? loads.reduce((sum, load) => sum + load) / loads.length : null;
}

export function buildModel(fabric) {
  const { nodes, links } = fabric;
  nodes.forEach((node, index) => {
    node.index = index;
    node.label = shortName(node.name) || node.guid;
    node.ends = [];
  });
  for (const link of links) {
    link.a = nodes[link.a];
    link.b = nodes[link.b];
    const loads = [link.load_ab, link.load_ba].filter(isKnown);
    link.load = loads.length ? Math.max(...loads) : null;
    addEnd(link, link.a, link.a_port, link.b, link.b_port);
    addEnd(link, link.b, link.b_port, link.a, link.a_port);
  }
  for (const node of nodes) {
    node.ends.sort((a, b) => a.port - b.port);
    node.load = meanLoad(node.ends.filter((end) => end.peer.type !== "aggregator")
      .map((end) => end.link));
  }
  return { ...fabric, byGuid: new Map(nodes.map((node) => [node.guid, node])) };
}

export const endAt = (node, port) => node.ends.find((end) => end.port === port);

export const portLabel = (node, port) => `${node.label}:${port}`;

export function describe(node) {
  const lids = node.addresses.map((address) => address.lid).filter(Boolean);
  const type = isSwitch(node) ? `level ${node.level} switch` : node.type;
  return [type, node.guid, lids.length && `LID ${lids.join(", ")}`].filter(Boolean).join(" · ");
}

// Lower is better; undefined for no match.
function rank(node, text, lid, hex) {
  const name = node.name.toLowerCase();
  const guids = [node.guid, ...node.addresses.map((address) => address.guid)];
  const hasLid = (address) => address.lid && lid >> address.lmc === address.lid >> address.lmc;
  if (name === text || node.label.toLowerCase() === text || name.split(" ")[0] === text) return 0;
  if ((lid && node.addresses.some(hasLid)) || guids.includes(`0x${hex.padStart(16, "0")}`)) return 1;
  if (node.label.toLowerCase().startsWith(text)) return 2;
  if (text.split(/\s+/).every((word) => name.includes(word))) return 3;
  return hex.length >= 4 && guids.some((guid) => guid.includes(hex)) ? 4 : undefined;
}

// By name, by any part of a GUID with or without colons, or by LID. Best first.
export function search(model, typed) {
  const text = typed.trim().toLowerCase();
  if (!text) return [];
  const lid = /^(lid\s*)?(\d{1,5}|0x[0-9a-f]{1,4})$/.test(text) && Number(text.replace("lid", ""));
  const digits = text.replace(/^0x|:/g, "");
  const hex = /^[0-9a-f]+$/.test(digits) ? digits : "";
  const found = model.nodes.map((node) => ({ node, rank: rank(node, text, lid, hex) }))
    .filter((match) => isKnown(match.rank))
    .sort((a, b) => a.rank - b.rank || byName(a.node.label, b.node.label));
  const withPort = /^(.+):(\d{1,3})$/.exec(text);
  if (found.length || !withPort) return found;
  const port = Number(withPort[2]);
  return search(model, withPort[1]).filter(({ node }) => port <= node.ports)
    .map((match) => ({ ...match, port }));
}
