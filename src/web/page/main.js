// Keeps what is shown in step with the address and with the monitor's rounds.

import { current, go, linkTo, linkToPort } from "./address.js";
import { details } from "./details.js";
import { byId, show } from "./dom.js";
import { startFinder } from "./finder.js";
import { showChoices, showSaved, showStatus, showSummary, startTheme, tabOf } from "./frame.js";
import * as lists from "./lists.js";
import { FabricMap } from "./map.js";
import { buildModel, endAt } from "./model.js";
import { source } from "./source.js";

const POLL_MS = 500;

let model = null;
let revealed = ""; // the place that the map last moved to, or that was picked on it
let showings = 0;

const map = new FabricMap((place) => {
  if (place) revealed = `${place.node.guid} ${place.port || 0}`;
  go(place ? linkToPort(place.node, place.port) : linkTo({ node: null, port: null }));
});

// The nodes and links that the map brings forward.
function litBy(node, port, ends) {
  const chosen = node && endAt(node, port);
  const strong = (chosen ? [chosen] : ends).map((end) => end.link);
  const around = node && !ends.length ? node.ends : ends;
  const links = [...around, ...(chosen ? [chosen] : [])].map((end) => end.link);
  const nodes = [node, chosen && chosen.peer];
  return { links, strong, nodes: nodes.filter(Boolean) };
}

function showList(tab, path) {
  const content = {
    findings: () => lists.findings(model, showAll),
    busiest: () => lists.busiest(model),
    path: () => lists.path(model, path),
    events: () => lists.events(model),
  };
  byId("path-form").hidden = tab !== "path";
  show(byId("list"), content[tab]());
}

function showMap(address, node, port, path) {
  const hops = path && !path.error ? lists.endsOfPath(model, path.there) : [];
  const lit = litBy(node, port, tabOf(address) === "busiest" && !node ? lists.busiestEnds(model) : hops);
  const onPath = hops.flatMap((end) => [end.node, end.peer]);
  lit.nodes = [...new Set([...lit.nodes, ...onPath])];
  map.show(model, address.colour === "load", lit);

  const place = hops.length ? `${address.from} ${address.to}` : node ? `${node.guid} ${port}` : "";
  if (place && place !== revealed) map.reveal(lit.nodes);
  revealed = place;
}

function showDetails(node, port, detail) {
  const panel = byId("details");
  const place = node ? `${node.guid} ${port}` : "";
  panel.hidden = !node;
  show(panel, node && details(node, port, detail && !detail.error && detail));
  const row = panel.querySelector("tr[aria-current]");
  if (row && panel.dataset.place !== place) row.scrollIntoView({ block: "nearest" });
  panel.dataset.place = place;
}

async function showAll() {
  const address = current();
  showChoices(address);
  if (!model) return;
  const showing = ++showings;
  const node = model.byGuid.get(address.node);
  const port = Number(address.port) || 0;
  const tracing = tabOf(address) === "path" && address.from && address.to;
  const [detail, path] = await Promise.all([
    node && source.node(model, node.guid),
    tracing && source.path(model, address.from, address.to),
  ].map((answer) => Promise.resolve(answer).catch((error) => ({ error: error.message }))));
  if (showing !== showings) return;
  showSummary(model);
  showList(tabOf(address), path);
  showDetails(node, port, detail);
  showMap(address, node, port, path);
}

function followAddress() {
  const address = current();
  for (const input of byId("path-form").querySelectorAll("input")) {
    if (address[input.name]) input.value = address[input.name];
  }
  return showAll();
}

async function load() {
  const fabric = await source.fabric();
  model = buildModel(fabric);
  await showAll();
}

async function poll() {
  try {
    const status = await source.status();
    const isNew = status.round && (!model || status.round !== model.round || status.time !== model.time);
    if (isNew && !(model && document.hidden)) await load();
    showStatus(status, model);
  } catch (error) {
    console.warn(error);
    showStatus(null, model);
  }
  setTimeout(poll, model ? POLL_MS : POLL_MS / 2);
}

startTheme(() => map.redraw());
startFinder(() => model);
window.addEventListener("hashchange", followAddress);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.target.matches("input")) go(linkTo({ node: null, port: null }));
});
byId("path-form").addEventListener("submit", (event) => {
  event.preventDefault();
  go(linkTo({ ...Object.fromEntries(new FormData(event.target)), node: null, port: null }));
});
followAddress();
if (source.isLive) poll();
else load().then(() => showSaved(model));
