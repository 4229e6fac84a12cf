// Where the data comes from: the monitor's API, or what `check --html` saved in the page itself.

import { byId } from "./dom.js";
import { endAt, isSwitch, search } from "./model.js";

const PATIENCE_MS = 20000;
const NO_ROUTE = 255;

async function ask(what, query = {}) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(`api/${what}?${new URLSearchParams(query)}`, { signal });
  return response.json();
}

const live = {
  isLive: true,
  status: () => ask("status"),
  fabric: () => ask("fabric"),
  node: (model, guid) => ask("node", { guid }),
  path: (model, from, to) => ask("path", { from, to }),
};

// Each saved part is gzip in base 64, and is unpacked when it is first needed.
const unpacked = new Map();

function unpack(id, as) {
  if (!unpacked.has(id)) {
    const packed = fetch(`data:application/gzip;base64,${byId(id).textContent}`);
    unpacked.set(id, packed.then(({ body }) => new Response(body.pipeThrough(new DecompressionStream("gzip")))[as]()));
  }
  return unpacked.get(id);
}

function addressOf(model, name) {
  const matches = search(model, name).filter((match, at, all) => match.rank === all[0].rank);
  if (!matches.length) throw new Error(`No node has the name “${name}”.`);
  if (matches.length > 1) throw new Error(`Several nodes have the name “${name}”.`);
  const [{ node, port }] = matches;
  const address = node.addresses.find((one) => one.port === port) || node.addresses[0];
  return { node, ...address };
}

// A saved page has no server to walk the tables for it. They are one row for each switch.
function walk(model, tables, from, to) {
  const switches = model.nodes.filter(isSwitch);
  const rowSize = tables.length / switches.length;
  const hops = [];
  const stop = (outcome) => ({ hops, arrives: !outcome, outcome });
  for (let node = from.node; node !== to.node;) {
    if (hops.some((hop) => hop.guid === node.guid)) return stop(`The route loops at ${node.label}.`);
    if (hops.length && !isSwitch(node)) return stop(`The route ends at ${node.label}.`);
    const entry = to.lid < rowSize ? tables[switches.indexOf(node) * rowSize + to.lid] : NO_ROUTE;
    const end = endAt(node, isSwitch(node) ? entry : from.port);
    if (!end) return stop(`${node.label} has no route over a link to LID ${to.lid}.`);
    hops.push({ guid: node.guid, port: end.port });
    node = end.peer;
  }
  return stop();
}

const saved = {
  isLive: false,
  fabric: () => unpack("saved-fabric", "json"),
  node: async (model, guid) => {
    const lines = (await unpack("saved-nodes", "text")).split("\n");
    return JSON.parse(lines[model.byGuid.get(guid).index]);
  },
  path: async (model, fromName, toName) => {
    const tables = new Uint8Array(await unpack("saved-tables", "arrayBuffer"));
    const [from, to] = [fromName, toName].map((name) => addressOf(model, name));
    return { time: model.time, there: walk(model, tables, from, to), back: walk(model, tables, to, from) };
  },
};

export const source = byId("saved-fabric") ? saved : live;
