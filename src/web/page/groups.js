// Sorts the switches of each level into groups that are cabled alike, such as pods and planes.

import { byName } from "./format.js";
import { isSwitch } from "./model.js";

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

const neighbours = (node) => node.ends.map((end) => end.peer).filter(isSwitch);

// Leaves belong together by what is above them, and the rest by what is below. Where there are no
// levels, as in a dragonfly, it is by who is next to them.
function kin(node) {
  const all = neighbours(node);
  const below = all.filter((peer) => peer.level < node.level);
  const above = all.filter((peer) => peer.level > node.level);
  if (below.length) return new Set(below);
  return new Set(above.length ? above : [node, ...all]);
}

// The best connected found the groups, and a switch joins the one that has half of its kin.
function cluster(switches) {
  const groups = [];
  const groupsOf = new Map();
  const candidates = switches.map((node) => ({ node, set: kin(node) }));
  for (const { node, set } of candidates.sort((a, b) => b.set.size - a.set.size)) {
    const shared = new Map();
    let best = null;
    for (const peer of set) {
      for (const group of groupsOf.get(peer) || []) {
        shared.set(group, (shared.get(group) || 0) + 1);
        if (!best || shared.get(group) > shared.get(best)) best = group;
      }
    }
    if (best && 2 * shared.get(best) >= set.size) {
      best.push(node);
      continue;
    }
    const group = [node];
    groups.push(group);
    for (const peer of set) groupsOf.set(peer, [...(groupsOf.get(peer) || []), group]);
  }
  for (const group of groups) group.sort((a, b) => byName(a.label, b.label));
  return groups.sort((a, b) => byName(a[0].label, b[0].label));
}

// Moves each group to the middle of its neighbours in `other`. The middles are rounded, so that
// groups which reach everywhere stay in the order of their names.
function orderBy(groups, other) {
  const places = new Map(other.flatMap((group, place) => group.map((node) => [node, place])));
  const middle = (group) => {
    const found = [...new Set(group.flatMap(neighbours).map((peer) => places.get(peer)))]
      .filter((place) => place !== undefined);
    if (!found.length) return other.length;
    const isEverywhere = other.length > 2 && 4 * found.length >= 3 * other.length;
    return isEverywhere ? (other.length - 1) / 2 : Math.round(2 * mean(found)) / 2;
  };
  const middles = new Map(groups.map((group) => [group, middle(group)]));
  groups.sort((a, b) => middles.get(a) - middles.get(b));
}

function mergeDownTo(groups, most) {
  const step = Math.ceil(groups.length / most);
  const merged = [];
  for (let at = 0; at < groups.length; at += step) merged.push(groups.slice(at, at + step).flat());
  return merged;
}

// What the names in a group share, as in "pod03-leaf".
export function caption(nodes) {
  let shared = nodes[0].label;
  for (const { label } of nodes) {
    while (!label.startsWith(shared)) shared = shared.slice(0, -1);
  }
  return nodes.length > 1 ? shared.replace(/[-_ /:]*\d*$/, "") : "";
}

// The levels from the leaves up, each with at most `most` groups in the order to draw them.
export function groupLevels(model, most) {
  const switches = model.nodes.filter(isSwitch);
  const numbers = [...new Set(switches.map((node) => node.level))].sort((a, b) => a - b);
  const levels = numbers.map((number) => cluster(switches.filter((node) => node.level === number)));
  const upwards = () => levels.slice(1).forEach((groups, below) => orderBy(groups, levels[below]));
  upwards();
  if (levels.length > 1) orderBy(levels[0], levels[1]);
  upwards();
  return levels.map((groups, at) => ({ number: numbers[at], groups: mergeDownTo(groups, most) }));
}
