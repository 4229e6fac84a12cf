// The lists beside the map: findings, the busiest links, a path and events.

import { current, linkToPort } from "./address.js";
import { element, mark, meter, sentence } from "./dom.js";
import { count, isKnown, moment, percent, plural } from "./format.js";
import { endAt, portLabel } from "./model.js";

const FIRST_CASES = 5;
const BUSIEST_SHOWN = 25;

// What the user has folded or unfolded, by kind of finding.
const folded = new Set();
const inFull = new Set();

const empty = (title, text) => element("p", { class: "empty" }, element("strong", {}, title), text);

// An entry that leads to its place, if that is still on the map.
function item(key, node, port, ...content) {
  if (!node) return element("li", { class: "item" }, content);
  const address = current();
  const isCurrent = address.node === node.guid && Number(address.port || 0) === (port || 0);
  const attributes = {
    class: "item",
    href: linkToPort(node, port),
    "aria-current": isCurrent && "true",
    "data-key": `${key} ${node.guid} ${port}`,
  };
  return element("li", {}, element("a", attributes, content));
}

function kindOfFinding(model, finding, refresh) {
  const cases = inFull.has(finding.kind) ? finding.cases : finding.cases.slice(0, FIRST_CASES);
  const unfold = () => {
    inFull.add(finding.kind);
    refresh();
  };
  const remember = ({ target }) => (target.open ? folded.delete(finding.kind) : folded.add(finding.kind));
  const entry = ({ guid, port, text, fix }, at) => item(finding.kind, model.byGuid.get(guid), port, sentence(text),
    fix && (!at || fix !== cases[at - 1].fix) && element("small", {}, sentence(fix)));
  const rest = `and ${count(finding.count - cases.length)} more`;
  return element("details", { open: !folded.has(finding.kind) && "", ontoggle: remember, "data-kind": finding.kind },
    element("summary", { "data-key": finding.kind }, mark(finding.severity), finding.title,
      element("span", { class: "count" }, count(finding.count))),
    element("ul", {}, cases.map(entry)),
    cases.length < finding.count && element("p", {}, cases.length < finding.cases.length
      ? element("button", { onclick: unfold, "data-key": `more ${finding.kind}` }, rest) : rest),
    cases.some(({ fix }) => !fix) && element("p", {}, finding.advice));
}

export function findings(model, refresh) {
  if (model.findings.length) return model.findings.map((finding) => kindOfFinding(model, finding, refresh));
  return empty([mark("good"), " Nothing is wrong"], `${plural(model.links.length, "link")} checked`);
}

// The busier direction of each of the busiest links.
export function busiestEnds(model) {
  return model.links.filter((link) => link.load >= 0.005).sort((a, b) => b.load - a.load).slice(0, BUSIEST_SHOWN)
    .map((link) => (link.load === link.load_ab ? endAt(link.a, link.a_port) : endAt(link.b, link.b_port)));
}

function hop(key, end, load) {
  const { link } = end;
  return item(key, end.node, end.port, link.severity && [mark(link.severity), " "],
    `${portLabel(end.node, end.port)} → ${portLabel(end.peer, end.peerPort)}`,
    element("small", {}, isKnown(load) && [meter(load), `${percent(load)} of `],
      link.rate, link.state !== "up" && `, ${link.state}`));
}

export function busiest(model) {
  const ends = busiestEnds(model);
  if (ends.length) return element("ol", {}, ends.map((end) => hop("busy", end, end.link.load)));
  const hasRates = model.links.some((link) => isKnown(link.load));
  if (hasRates) return empty("The fabric is idle", "No link carries 1% of what it can.");
  return empty("No rates yet", "They take two readings.");
}

export function endsOfPath(model, path) {
  return path.hops.map(({ guid, port }) => model.byGuid.has(guid) && endAt(model.byGuid.get(guid), port))
    .filter(Boolean);
}

export function path(model, answer) {
  if (!answer) return empty("Trace a path", "Give two hosts or switches by name, GUID or LID.");
  if (answer.error) return element("p", { class: "error", role: "alert" }, mark("error"), " ", answer.error);
  const direction = (title, walked) => [
    element("h3", {}, `${title}: ${plural(walked.hops.length, "link")}`),
    element("ol", {}, endsOfPath(model, walked).map((end) =>
      hop(title, end, end.link.a === end.node && end.link.a_port === end.port ? end.link.load_ab : end.link.load_ba))),
    !walked.arrives && element("p", { class: "error" }, mark("error"), " ", sentence(walked.outcome)),
  ];
  return [direction("There", answer.there), direction("Back", answer.back),
    element("p", { class: "faint" }, `By the switches' tables as read at ${moment(answer.time)}.`)];
}

export function events(model) {
  if (!model.events.length) return empty("No events", "Nothing has changed since the first reading.");
  const entry = ({ serial, guid, port, severity, text, time }) => item(`event ${serial}`, model.byGuid.get(guid), port,
    mark(severity), " ", sentence(text), element("small", {}, moment(time)));
  return element("ol", {}, model.events.map(entry));
}
