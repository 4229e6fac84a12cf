// Gives every node a cell: a band for each level, a box for each group, and the hosts at the bottom
// in the same arrangement as their leaves. Cells go by node index, so they outlast a round.

import { plural } from "./format.js";
import { caption, groupLevels } from "./groups.js";
import { isSwitch } from "./model.js";

const MARGIN = { side: 14, top: 58, bottom: 40 };
const WIDEST_CELL = 176;
const TALLEST_CELL = 34;
const NARROWEST_IN_ONE_ROW = 44;
const NARROWEST_GROUP = 17;
const WIDEST_GAP = 170;
const CELL_SHAPE = 3.2; // wide enough for a name, once it is tall enough for one
const BANDS_SHARE = 0.64;
const HOSTS_WEIGHT = 1.3;
const MOST_SEPARATE_LINKS = 800;

const sum = (values) => values.reduce((total, value) => total + value, 0);

export const middle = (box) => box.x + box.width / 2;

// The cell size and number of rows with which a level's groups fill a band best.
function fitLevel(groups, width, mostHeight) {
  const gap = Math.min(18, width / groups.length / 6);
  const inRows = (rows) => {
    const columns = sum(groups.map((group) => Math.ceil(group.length / rows)));
    const cellWidth = Math.min(WIDEST_CELL, (width - gap * groups.length) / columns);
    const cellHeight = Math.min(TALLEST_CELL, cellWidth / 2, mostHeight / rows);
    const size = Math.min(cellWidth / CELL_SHAPE, cellHeight);
    return { rows, cellWidth, cellHeight, size, spare: width - columns * cellWidth };
  };
  let best = inRows(1);
  if (best.cellWidth >= NARROWEST_IN_ONE_ROW) return best;
  for (let rows = 2; rows <= Math.max(...groups.map((group) => group.length)); rows++) {
    if (inRows(rows).size > best.size) best = inRows(rows);
  }
  return best;
}

// The same for `count` hosts in one leaf's block.
function fitBlock(count, width, mostHeight) {
  let best = { size: -1 };
  for (let columns = 1; columns <= count; columns++) {
    const rows = Math.ceil(count / columns);
    const cellWidth = Math.min(WIDEST_CELL, width / columns);
    const cellHeight = Math.min(22, cellWidth / 1.2, mostHeight / rows);
    const size = Math.min(cellWidth / CELL_SHAPE, cellHeight);
    if (size > best.size) best = { columns, cellWidth, cellHeight, size, height: rows * cellHeight };
  }
  return best;
}

// Places nodes row by row, from a corner.
function placeCells(layout, nodes, box, corner, { columns, cellWidth, cellHeight }) {
  nodes.forEach((node, at) => {
    layout.cells[node.index] = {
      x: corner.x + (at % columns) * cellWidth,
      y: corner.y + Math.floor(at / columns) * cellHeight,
      width: cellWidth,
      height: cellHeight,
      box,
    };
  });
}

function placeLevel(layout, level, top) {
  const { fit, groups } = level;
  const gap = fit.spare / groups.length;
  let x = MARGIN.side + gap / 2;
  for (const group of groups) {
    const columns = Math.ceil(group.length / fit.rows);
    const box = {
      x,
      y: top,
      width: columns * fit.cellWidth,
      height: Math.ceil(group.length / columns) * fit.cellHeight,
      caption: fit.rows > 1 ? caption(group) : "",
      inOneRow: fit.rows === 1,
      columns,
      nodes: group,
      room: columns * fit.cellWidth + gap,
    };
    placeCells(layout, group, box, box, { ...fit, columns });
    layout.boxes.push(box);
    x += box.room;
  }
}

// A host is drawn under the lowest switch that it is cabled to.
function sortHosts(model, leafLevel) {
  const onLeaf = new Map();
  const others = [];
  const homeOf = (node) => node.ends.map((end) => end.peer).filter(isSwitch)
    .sort((a, b) => a.level - b.level)[0];
  for (const node of model.nodes) {
    if (isSwitch(node) && node.level === leafLevel) {
      const hosts = node.ends.map((end) => end.peer)
        .filter((peer) => !isSwitch(peer) && peer.type !== "aggregator" && homeOf(peer) === node);
      onLeaf.set(node, [...new Set(hosts)]);
    } else if (!isSwitch(node)) {
      const home = homeOf(node);
      if (!home || (node.type !== "aggregator" && home.level !== leafLevel)) others.push(node);
    }
  }
  return { onLeaf, others };
}

// Under a row of leaves each has a box of its own, as wide as there is room for.
function hostColumns(leaves, width) {
  const count = sum(leaves.groups.map((group) => group.length));
  return leaves.fit.rows === 1 ? 0.92 * width / count : 0.94 * leaves.fit.cellWidth;
}

function placeHosts(layout, leaves, onLeaf, block, top, width) {
  const blockWidth = block.columns * block.cellWidth;
  const addBox = (box, above) => {
    layout.boxes.push(box);
    layout.stems.push({ from: above, to: box });
    return box;
  };
  if (leaves.fit.rows === 1) {
    leaves.groups.flat().forEach((leaf, at, all) => {
      const nodes = onLeaf.get(leaf);
      if (!nodes.length) return;
      const columns = Math.min(block.columns, nodes.length);
      const size = { width: columns * block.cellWidth, height: Math.ceil(nodes.length / columns) * block.cellHeight };
      const x = MARGIN.side + ((at + 0.5) * width) / all.length - size.width / 2;
      const box = addBox({ x, y: top, ...size, nodes }, layout.cells[leaf.index]);
      placeCells(layout, nodes, box, box, { ...block, columns });
    });
    return;
  }
  for (const group of leaves.groups) {
    const above = layout.cells[group[0].index].box;
    const nodes = group.flatMap((leaf) => onLeaf.get(leaf));
    if (!nodes.length) continue;
    const height = Math.ceil(group.length / above.columns) * block.pitch;
    const box = addBox({ x: above.x, y: top, width: above.width, height, nodes }, above);
    group.forEach((leaf, at) => {
      const x = middle(layout.cells[leaf.index]) - blockWidth / 2;
      const y = top + Math.floor(at / above.columns) * block.pitch + (block.pitch - block.height) / 2;
      placeCells(layout, onLeaf.get(leaf), box, { x, y }, block);
    });
  }
}

function levelBands(layout, levels) {
  const names = [["Switches"], ["Leaves", "Spines"], ["Leaves", "Spines", "Cores"]][levels.length - 1];
  return levels.map((level, at) => ({
    title: names ? names[at] : `Level ${level.number}`,
    note: plural(sum(level.groups.map((group) => group.length)), "switch", "switches"),
    height: level.fit.rows * level.fit.cellHeight,
    place: (top) => placeLevel(layout, level, top),
  })).reverse();
}

function hostBands(layout, model, leaves, width, mostHeight) {
  const { onLeaf, others } = sortHosts(model, leaves && leaves.number);
  const counts = [...onLeaf.values()].map((hosts) => hosts.length);
  const bands = [];
  if (sum(counts)) {
    const { rows } = leaves.fit;
    const block = fitBlock(Math.max(...counts), hostColumns(leaves, width), 0.86 * mostHeight / rows);
    block.pitch = block.height / 0.86;
    bands.push({
      title: "Hosts",
      note: plural(sum(counts), "adapter"),
      height: rows === 1 ? block.height : rows * block.pitch,
      gapBefore: 0.5,
      place: (top) => placeHosts(layout, leaves, onLeaf, block, top, width),
    });
  }
  if (others.length) {
    const block = fitBlock(others.length, width, sum(counts) ? mostHeight / 8 : mostHeight);
    const boxWidth = block.columns * block.cellWidth;
    const place = (y) => {
      const x = MARGIN.side + (width - boxWidth) / 2;
      const box = { x, y, width: boxWidth, height: block.height, nodes: others };
      layout.boxes.push(box);
      placeCells(layout, others, box, box, block);
    };
    const title = leaves ? "Hosts cabled to upper switches" : "Hosts";
    bands.push({ title, note: plural(others.length, "adapter"), height: block.height, gapBefore: 0.4, place });
  }
  return bands;
}

function stack(layout, bands, height) {
  const weights = bands.map((band, at) => (at ? band.gapBefore || 1 : 0));
  const spare = height - sum(bands.map((band) => band.height));
  const gap = Math.min(WIDEST_GAP, spare / (sum(weights) || 1));
  let top = MARGIN.top + (spare - gap * sum(weights)) / 2;
  bands.forEach((band, at) => {
    top += gap * weights[at];
    band.place(top);
    layout.bands.push({ title: band.title, note: band.note, y: top });
    top += band.height;
  });
}

// Cables between the same two things are drawn as one: between switches while they are few and
// stand in rows, and else between groups.
function bundle(layout, model) {
  const trunks = model.links.map((link, index) => ({ link, index }))
    .filter(({ link }) => isSwitch(link.a) && isSwitch(link.b));
  const collect = (placeOf) => {
    const bundles = new Map();
    for (const { link, index } of trunks) {
      const ends = [link.a, link.b].map((node) => placeOf(layout.cells[node.index]));
      const [from, to] = ends.sort((a, b) => a.y - b.y || a.x - b.x);
      const key = [from.x, from.y, to.x, to.y].join();
      if (!bundles.has(key)) bundles.set(key, { from, to, links: [] });
      bundles.get(key).links.push(index);
    }
    return [...bundles.values()].filter(({ from, to }) => from !== to);
  };
  const fine = collect((cell) => (cell.box.inOneRow ? cell : cell.box));
  return fine.length <= MOST_SEPARATE_LINKS ? fine : collect((cell) => cell.box);
}

export function layOut(model, width, height) {
  const layout = { width, height, cells: [], boxes: [], bands: [], stems: [] };
  const innerWidth = width - 2 * MARGIN.side;
  const innerHeight = height - MARGIN.top - MARGIN.bottom;
  const levels = groupLevels(model, Math.max(4, Math.floor(innerWidth / NARROWEST_GROUP)));
  const share = (BANDS_SHARE * innerHeight) / (levels.length + HOSTS_WEIGHT);
  for (const level of levels) level.fit = fitLevel(level.groups, innerWidth, share);
  const left = BANDS_SHARE * innerHeight - sum(levels.map(({ fit }) => fit.rows * fit.cellHeight));
  const hosts = hostBands(layout, model, levels[0], innerWidth, left);
  stack(layout, [...levelBands(layout, levels), ...hosts], innerHeight);

  // An aggregation node is a part of its switch.
  for (const node of model.nodes) {
    if (!layout.cells[node.index]) {
      const home = node.ends.find((end) => isSwitch(end.peer)).peer;
      layout.cells[node.index] = { ...layout.cells[home.index], isHidden: true };
    }
  }
  layout.bundles = bundle(layout, model);
  for (const box of layout.boxes) box.nodes = box.nodes.map((node) => node.index);
  return layout;
}
