// Grids of coloured cells, in SVG. Names enter the page as text content only.
const LINE = 15; // the room that one label needs
const PALETTES = {
  blues: ["#eef5fb", "#c6dbef", "#6baed6", "#2171b5", "#08306b"],
  viridis: ["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"],
  diverging: ["#053061", "#4393c3", "#f7f7f7", "#d6604d", "#67001f"],
};

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function colourScale(palette, [low, high]) {
  const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  const stops = PALETTES[palette].map(channels);
  return (value) => {
    const place = (high > low ? (value - low) / (high - low) : 0.5) * (stops.length - 1);
    const below = Math.max(0, Math.min(Math.floor(place), stops.length - 2));
    const mixed = stops[below].map((from, at) => from + (place - below) * (stops[below + 1][at] - from));
    return `rgb(${mixed.map(Math.round)})`;
  };
}

function written(value, digits) {
  const size = Math.abs(value);
  const notation = size && (size < 1e-4 || size >= 1e9) ? "scientific" : "standard";
  const options = { notation, maximumSignificantDigits: digits, useGrouping: size >= 1e4 };
  return (value + 0).toLocaleString("en-US", options);
}

// Up to `most` round numbers between the two ends.
function roundTicks(low, high, most, leastStep = 0) {
  if (!(high > low)) return [low];
  const rough = Math.max((high - low) / most, leastStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((times) => times * unit >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

// Long names lose their middle. Names that would then be alike show where they differ instead.
function shortened(names, most) {
  const width = (letters) => letters.reduce((sum, letter) => sum + (letter > "\u2e7f" ? 2 : 1), 0);
  const spelt = names.map((name) => [...name]);
  const cut = (letters, tailStart) => {
    if (width(letters) <= most) return letters.join("");
    const half = Math.floor((most * letters.length) / width(letters) / 2);
    const from = Math.max(half, Math.min(tailStart, letters.length - half));
    const [head, tail] = [letters.slice(0, half).join(""), letters.slice(from, from + half).join("")];
    return head + (from > half ? "…" : "") + tail + (from + half < letters.length ? "…" : "");
  };
  const plain = spelt.map((letters) => cut(letters, Infinity));
  const apart = spelt.map((letters, at) => {
    const alike = spelt.filter((_, other) => other !== at && plain[other] === plain[at]);
    const differs = (other) => letters.findIndex((letter, place) => letter !== other[place]);
    return alike.length ? cut(letters, Math.max(...alike.map(differs)) - 3) : plain[at];
  });
  return apart.map((label, at) => (apart.indexOf(label) === apart.lastIndexOf(label) ? label : names[at]));
}

// An axis has a length, a [start, end] for each cell, and ticks. Every name gets its tick.
function namedAxis(names, least, longestName) {
  const step = Math.max(least / names.length, LINE);
  const labels = shortened(names, longestName);
  return {
    length: step * names.length,
    cells: names.map((_, at) => [at * step, (at + 1) * step]),
    ticks: names.map((name, at) => ({ at: (at + 0.5) * step, label: labels[at], name })),
  };
}

// True to scale, however unevenly the points lie. `missing` names a further cell, set apart.
function numberAxis(values, edges, length, missing) {
  const [low, high] = [edges[0], edges.at(-1)];
  const place = (value) => ((value - low) / (high - low)) * length;
  const round = roundTicks(low, high, 6, values.every(Number.isInteger) ? 1 : 0);
  const cells = values.map((_, at) => [place(edges[at]), place(edges[at + 1])]);
  const ticks = (values.length <= 2 ? values : round).map((value) => ({
    at: place(value),
    label: written(value, 12),
  }));
  if (missing === undefined) return { length, cells, ticks };
  return {
    length: length + 48,
    cells: [...cells, [length + 20, length + 48]],
    ticks: [...ticks, { at: length + 34, label: missing }],
  };
}

// Empties the picture and draws both axes. `box` then places a cell, with rows counted upwards.
function drawAxes(svg, x, y) {
  svg.replaceChildren();
  const draw = (side, axis, attributes) => {
    const group = add(svg, "g", { class: `axis ${side}`, "dominant-baseline": "central" });
    for (const { at, label, name } of axis.ticks) {
      const text = add(group, "text", attributes(at), label);
      if (name && name !== label) add(text, "title", {}, name);
    }
    return group;
  };
  const left = draw("y", y, (at) => ({ x: -6, y: y.length - at, "text-anchor": "end" }));
  const bottom = draw("x", x, (at) => ({ x: at, y: y.length + 12, "text-anchor": "middle" }));
  const gap = Math.min(...x.ticks.slice(1).map((tick, at) => tick.at - x.ticks[at].at));
  if ([...bottom.children].some((text) => text.getComputedTextLength() > gap - 6)) {
    for (const text of bottom.children) {
      const turn = `rotate(${gap < 24 ? -90 : -50} ${text.getAttribute("x")} ${y.length + 12})`;
      text.setAttribute("transform", `translate(0 -5) ${turn}`);
      text.setAttribute("text-anchor", "end");
    }
  }
  const box = (column, row) => {
    const [[start, end], [below, above]] = [x.cells[column], y.cells[row]];
    return { x: start, y: y.length - above, width: end - start, height: above - below };
  };
  return { box, left: left.getBBox().width, bottom: bottom.getBBox().height };
}

function drawLegend(svg, colour, [low, high], left, height) {
  const legend = add(svg, "g", { transform: `translate(${left} 0)`, "shape-rendering": "crispEdges" });
  for (let top = 0; top < height; top += 2) {
    const fill = colour(high - ((top + 1) / height) * (high - low));
    add(legend, "rect", { y: top, width: 12, height: 2, fill });
  }
  for (const value of roundTicks(low, high, 6)) {
    const y = high > low ? ((high - value) / (high - low)) * height : height / 2;
    add(legend, "text", { x: 16, y, "dominant-baseline": "central" }, written(value, high > low ? 12 : 3));
  }
}

function drawTitle(svg, text, x, y, turn = 0) {
  const transform = `translate(${x} ${y}) rotate(${turn})`;
  add(svg, "text", { class: "title", "text-anchor": "middle", transform }, text);
}

// Nothing is cut off, since the view is whatever was drawn.
function frame(svg) {
  const box = svg.getBBox();
  svg.setAttribute("viewBox", [box.x - 4, box.y - 4, box.width + 8, box.height + 8]);
  svg.style.maxWidth = `${1.15 * box.width}px`;
}
