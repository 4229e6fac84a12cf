// What stands around the map: the summary, how fresh it is, the tabs, the legend and the theme.

import { linkTo } from "./address.js";
import { byId, element, mark, show } from "./dom.js";
import { count, duration, moment, plural } from "./format.js";
import { isSwitch } from "./model.js";
import { LOAD_STEPS } from "./paint.js";

const TABS = { findings: "Findings", busiest: "Busiest", path: "Path", events: "Events" };

export const tabOf = (address) => (Object.keys(TABS).includes(address.tab) ? address.tab : "findings");

export function showSummary(model) {
  const total = (severity) => model.findings.filter((finding) => finding.severity === severity)
    .reduce((sum, finding) => sum + finding.count, 0);
  const verdicts = ["error", "warning"].filter(total).map((severity) => [severity, plural(total(severity), severity)]);
  if (!verdicts.length) verdicts.push(["good", "Healthy"]);
  const switches = model.nodes.filter(isSwitch).length;
  const adapters = model.nodes.filter((node) => node.type === "adapter").length;
  const up = model.links.filter((link) => link.state === "up").length;
  const links = `${up < model.links.length ? `${count(up)} of ` : ""}${plural(model.links.length, "link")} up`;
  show(byId("summary"),
    verdicts.map(([severity, text]) => element("strong", { class: severity }, mark(severity), " ", text)),
    element("span", { class: "faint", title: `Seen from ${model.source}` },
      `${plural(switches, "switch", "switches")} · ${plural(adapters, "adapter")} · ${links}`));
  byId("simulated").hidden = !model.simulated;
  document.title = `${verdicts.map(([, text]) => text).join(", ")} · ibweave`;
}

function raise(text) {
  byId("alarm").hidden = !text;
  if (byId("alarm").textContent !== text) byId("alarm").textContent = text;
}

export function showSaved(model) {
  show(byId("freshness"), `Saved ${new Date(1000 * model.time).toLocaleString()}`);
}

// `status` is null when the monitor itself does not answer. Old data must never look current.
export function showStatus(status, model) {
  const shown = model ? ` What is shown is from ${moment(model.time)}.` : "";
  if (!status) raise(`The monitor does not answer.${shown}`);
  else if (status.failure) raise(`The last round failed: ${status.failure}.${shown}`);
  else raise(status.is_overdue ? `A round is overdue.${shown}` : "");
  const age = status && status.round ? `Updated ${duration(status.age)} ago` : "Reading the fabric…";
  show(byId("freshness"), status ? age : "Offline");
}

function choice(text, isCurrent, changes) {
  return element("a", { href: linkTo(changes), "aria-current": isCurrent && "true", "data-key": text }, text);
}

function legend(byLoad) {
  const swatch = (colour, text) => element("span", {},
    element("span", { class: "swatch", style: { background: `var(--${colour})` } }), text);
  const marks = ["warning", "error"].map((severity) => element("span", {}, mark(severity), ` ${severity}`));
  if (!byLoad) return [swatch("switch", "healthy"), marks, swatch("unknown", "not reached")];
  const steps = Array.from({ length: LOAD_STEPS }, (unused, step) =>
    swatch(`load-${step}`, `to ${(100 * (step + 1)) / LOAD_STEPS}%`));
  return ["Mean load of links:", steps];
}

export function showChoices(address) {
  const byLoad = address.colour === "load";
  show(byId("tabs"), Object.entries(TABS).map(([tab, text]) => choice(text, tab === tabOf(address), { tab })));
  show(byId("colours"), choice("Health", !byLoad, { colour: null }), choice("Load", byLoad, { colour: "load" }));
  show(byId("legend"), legend(byLoad));
}

// Follows the system's until the user chooses.
export function startTheme(changed) {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    root.dataset.theme = localStorage.getItem("theme") || (prefersDark.matches ? "dark" : "light");
    changed();
  };
  prefersDark.addEventListener("change", apply);
  byId("theme").addEventListener("click", () => {
    localStorage.setItem("theme", root.dataset.theme === "dark" ? "light" : "dark");
    apply();
  });
  apply();
}
