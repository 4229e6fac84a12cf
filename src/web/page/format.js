// Numbers, times and names as people read them. What is not known shows as a dash.

export const isKnown = (value) => value !== undefined && value !== null;

export const count = (value) => value.toLocaleString("en-US");

export function plural(value, one, many = `${one}s`) {
  return `${count(value)} ${value === 1 ? one : many}`;
}

export function amount(value, unit = "") {
  if (!isKnown(value)) return "–";
  const prefixes = ["", "k", "M", "G", "T", "P", "E"];
  let index = 0;
  for (; value >= 999.5 && index + 1 < prefixes.length; index++) value /= 1000;
  return `${Number(value.toPrecision(3))} ${prefixes[index]}${unit}`.trim();
}

export const bitRate = (bytes) => amount(isKnown(bytes) ? 8 * bytes : bytes, "b/s");

export const percent = (share) => (isKnown(share) ? `${Math.round(100 * share)}%` : "–");

export function duration(seconds) {
  if (seconds < 100) return `${Math.round(seconds)} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return `${Math.round(seconds / 3600)} h`;
}

export function moment(time) {
  const date = new Date(1000 * time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toLocaleTimeString() : date.toLocaleString();
}

export const words = (key) => key.replace(/_/g, " ");

// The "leaf7" of a managed switch's "MF0;leaf7:MQM8700/U1", and "big/L03" for a chassis's board.
export function shortName(name) {
  const parts = /^MF\d+;([^:]+):[^/]*(\/[^/]+)??(\/U\d+)?$/.exec(name);
  return parts ? parts[1] + (parts[2] || "") : name;
}

export const byName = new Intl.Collator("en", { numeric: true }).compare;
