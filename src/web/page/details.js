// The selected node: its ports with their peers, and one port's graphs and counters.

import { go, linkTo, linkToPort } from "./address.js";
import { chart, sparkline } from "./chart.js";
import { element, mark, meter, sentence } from "./dom.js";
import { amount, bitRate, count, duration, isKnown, percent, words } from "./format.js";
import { describe, endAt, portLabel } from "./model.js";

const STATES = { silent: "Does not answer", unreachable: "Cannot be reached" };

const traffic = ({ history }) => [history.xmit_bytes_per_second, history.rcv_bytes_per_second];

function head(node) {
  const button = (text, changes) => element("a", { class: "button", href: linkTo(changes), "data-key": text }, text);
  return element("div", { class: "head" },
    element("h2", {}, node.name || node.guid),
    STATES[node.state] && element("strong", { class: "error" }, mark("error"), ` ${STATES[node.state]}`),
    element("span", { class: "facts" }, describe(node)),
    button("Path from here", { tab: "path", from: node.guid }),
    button("Path to here", { tab: "path", to: node.guid }),
    button("Close", { node: null, port: null }));
}

function linkState(port, end) {
  const severity = port.severity || (end && end.link.severity);
  const text = port.state === "up" ? port.rate : port.state;
  return element("td", { class: severity || (end ? null : "faint") }, severity && [mark(severity), " "], text);
}

function errorsIn(port) {
  const total = Object.values(port.errors || {}).reduce((sum, value) => sum + value, 0);
  const isRising = port.errors_per_second > 0;
  return element("td", { class: `number ${isRising ? "warning" : total ? "" : "faint"}` },
    port.errors ? amount(total) : "–", isRising && " ↑");
}

function peerLink({ port, peer, peerPort }) {
  return element("a", { href: linkToPort(peer, peerPort), "data-key": `peer ${port}` }, portLabel(peer, peerPort));
}

function row(node, port, times, isChosen) {
  const end = endAt(node, port.port);
  const link = linkToPort(node, port.port);
  const load = end ? end.link.load : null;
  const choose = (event) => event.target.closest("a") || go(link);
  return element("tr", { "aria-current": isChosen && "true", onclick: choose },
    element("td", {}, element("a", { href: link, "data-key": `port ${port.port}` }, String(port.port))),
    element("td", {}, end && peerLink(end)),
    linkState(port, end),
    element("td", { class: "number" }, end && bitRate(port.xmit_bytes_per_second)),
    element("td", { class: "number" }, end && bitRate(port.rcv_bytes_per_second)),
    element("td", {}, port.history && times.length > 1 ? sparkline(times, traffic(port), port.capacity_bytes_per_second)
      : isKnown(load) && [meter(load), percent(load)]),
    end || port.errors ? errorsIn(port) : element("td"));
}

function table(node, detail, chosen) {
  const heading = (text, isNumber) => element("th", { scope: "col", class: isNumber ? "number" : null }, text);
  return element("div", { class: "ports", "data-key": `ports ${node.guid}` }, element("table", {},
    element("thead", {}, element("tr", {}, heading("Port"), heading("Peer"), heading("Link"), heading("Sending", true),
      heading("Receiving", true), heading("Traffic"), heading("Errors", true))),
    element("tbody", {}, detail.ports.map((port) => row(node, port, detail.times, port === chosen)))));
}

function counters(port) {
  const entry = ([name, value]) => {
    const text = name.endsWith("_bytes") ? amount(value, "B") : value < 1e7 ? count(value) : amount(value);
    const isStuck = port.saturated.includes(name);
    return [element("dt", {}, words(name)), element("dd", {}, isStuck ? `≥ ${text} (stuck)` : text)];
  };
  return element("dl", {}, Object.entries({ ...port.errors, ...port.traffic }).map(entry));
}

function portPanel(node, port, times) {
  const end = endAt(node, port.port);
  const perSecond = (value) => `${amount(value)}/s`;
  const graph = (title, values) => values.some((value) => value > 0) && chart(title, times, [values], perSecond);
  return element("div", { class: "port", tabindex: 0, "data-key": `port panel ${node.guid} ${port.port}` },
    element("h3", {}, `Port ${port.port}`, end && ` ↔ ${portLabel(end.peer, end.peerPort)}`),
    port.findings.map((finding) => element("p", {}, mark(finding.severity), " ", sentence(finding.text))),
    end && port.reading !== "fresh" && element("p", { class: "warning" }, `This port ${port.reading}.`,
      isKnown(port.age) && ` Its counters are ${duration(port.age)} old.`),
    port.history && times.length > 1 && [
      chart("Sent ─  received ┄", times, traffic(port), bitRate),
      graph("Errors", port.history.errors_per_second),
      graph("Ticks spent waiting to send", port.history.xmit_wait_per_second),
    ],
    port.errors && counters(port));
}

export function details(node, portNumber, detail) {
  if (!detail) return head(node);
  const linked = detail.ports.filter((port) => endAt(node, port.port));
  const chosen = detail.ports.find((port) => port.port === portNumber) || (linked.length === 1 && linked[0]);
  return [head(node), table(node, detail, chosen), chosen && portPanel(node, chosen, detail.times)];
}
