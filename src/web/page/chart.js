// Graphs of a port's recent rounds. A round that gave no value leaves a gap.

import { element, svg } from "./dom.js";
import { isKnown, moment } from "./format.js";

function line(times, values, top) {
  const span = times[times.length - 1] - times[0] || 1;
  return values.map((value, at) => {
    if (!isKnown(value)) return "";
    const point = `${(100 * (times[at] - times[0])) / span},${95 - (90 * value) / top}`;
    return isKnown(values[at - 1]) ? `L${point}` : `M${point}h0`;
  }).join("");
}

const peak = (series) => Math.max(0, ...series.flat().filter(isKnown));

function plot(kind, times, series, top, description) {
  const attributes = {
    class: kind, viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": description,
  };
  return svg("svg", attributes, series.map((values, at) =>
    svg("path", { class: at ? "second" : null, d: line(times, values, top || 1) })));
}

export const sparkline = (times, series, top) => plot("spark", times, series, top || peak(series), "recent traffic");

// `series` holds one list of values, or two of which the second is dashed.
export function chart(title, times, series, format) {
  const highest = `peak ${format(peak(series))}`;
  return element("figure", {},
    element("figcaption", {}, title, element("span", { class: "faint" }, highest)),
    plot("chart", times, series, peak(series), `${title}, ${highest}`),
    element("div", { class: "axis" },
      [times[0], times[times.length - 1]].map((time) => element("span", {}, moment(time)))));
}
