// The heatmap of pairs, and the chosen pair's surfaces. Names enter the page through .text() only.
const [data, words] = ["explorer-data", "explorer-words"].map((id) =>
  JSON.parse(document.getElementById(id).textContent),
);
const outputChoice = document.querySelector("#chosen select");
const tableRows = [...document.querySelectorAll("#pairs tbody tr")];
const pairsByRank = new Map(data.pairs.map((pair) => [pair.rank, pair]));
let chosen;

const filled = (template, values) => template.replace(/\[(\w+)\]/g, (_, key) => values[key]);
const pairName = (pair) => pair.features.map((at) => data.features[at].name).join(" × ");
const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

function unpacked({ low, high, steps }) {
  const view = new DataView(bytes(steps).buffer);
  const value = (at) => low + (view.getUint16(2 * at, true) / 65535) * (high - low);
  return d3.range(view.byteLength / 2).map(value);
}

// As few digits as keep a feature's points apart.
function pointLabels({ points }) {
  for (let digits = 3; ; digits++) {
    const labels = points.map((point) => {
      if (point === null) return words.missing;
      if (typeof point === "string") return point;
      return String(Number.isInteger(point) ? point : Number(point.toPrecision(digits)));
    });
    if (digits === 17 || new Set(labels).size === labels.length) return labels;
  }
}

// Shorten each text to its room, from the middle, and keep it whole in a tooltip.
function fit(texts, room) {
  texts.each(function () {
    const whole = this.textContent;
    const letters = [...whole];
    for (let kept = Math.min(letters.length, 80); this.getComputedTextLength() > room && kept > 3; ) {
      const tail = Math.floor(--kept / 3);
      this.textContent = [...letters.slice(0, kept - tail), "…", ...letters.slice(-tail)].join("");
    }
    d3.select(this).append("title").text(whole);
  });
}

// Bands for the labels, with only as many ticks as have room.
function drawAxes(svg, xLabels, yLabels, width, height, room) {
  const band = (labels, range) => d3.scaleBand().domain(d3.range(labels.length)).range(range);
  const [x, y] = [band(xLabels, [0, width]), band(yLabels, [height, 0])];
  const axis = (side, scale, labels) => {
    const every = Math.ceil(15 / scale.step());
    const ticks = scale.domain().filter((at) => (labels.length - 1 - at) % every === 0);
    return side(scale).tickValues(ticks).tickFormat((at) => labels[at]).tickSize(0).tickPadding(6);
  };
  const left = svg.append("g").call(axis(d3.axisLeft, y, yLabels));
  const bottom = svg.append("g").attr("transform", `translate(0,${height})`);
  bottom.call(axis(d3.axisBottom, x, xLabels));
  const below = bottom.selectAll("text");
  const gap = width / below.size();
  if (below.nodes().some((label) => label.getComputedTextLength() > gap - 6)) {
    const turn = gap < 24 ? "rotate(-90) translate(-6,-11)" : "rotate(-50) translate(-5,-4)";
    below.attr("text-anchor", "end").attr("transform", turn);
  }
  svg.selectAll(".domain").remove();
  svg.selectAll("text").call(fit, room);
  return { x, y, left: left.node().getBBox().width, bottom: bottom.node().getBBox().height };
}

function drawLegend(svg, colour, [low, high], left, height) {
  const scale = d3.scaleLinear().domain([low, high]).range([height, 0]);
  const legend = svg.append("g").attr("transform", `translate(${left},0)`);
  legend.selectAll("rect").data(d3.range(0, height, 2)).enter().append("rect")
    .attr("x", -12).attr("y", (top) => top).attr("width", 12).attr("height", 2)
    .attr("shape-rendering", "crispEdges").attr("fill", (top) => colour(scale.invert(top + 1)));
  const size = Math.max(Math.abs(low), Math.abs(high));
  const axis = d3.axisRight(scale).ticks(5, size && (size < 1e-3 || size >= 1e7) ? "~e" : ",f");
  legend.append("g").call(low < high ? axis : axis.tickValues([low]).tickFormat(d3.format(".4~g")));
}

function drawTitle(svg, text, x, y, room, turn = 0) {
  return svg.append("text").attr("text-anchor", "middle").text(text)
    .attr("transform", `translate(${x},${y}) rotate(${turn})`).call(fit, room);
}

// Nothing is cut off, since the view is whatever was drawn.
function frame(svg) {
  const box = svg.node().getBBox();
  svg.attr("viewBox", [box.x - 4, box.y - 4, box.width + 8, box.height + 8]);
  svg.style("max-width", `${1.15 * box.width}px`);
}

function drawHeatmap() {
  const svg = d3.select("#heatmap");
  const names = data.features.map((feature) => feature.name);
  const side = Math.min(480, 56 * names.length);
  const { x, y } = drawAxes(svg, names, [...names].reverse(), side, side, 180);
  const range = [0, d3.max(data.pairs, (pair) => pair.value) || 1];
  const colour = d3.scaleSequential((share) => d3.interpolateBlues(0.08 + 0.92 * share)).domain(range);
  const cells = data.pairs.flatMap((pair) => {
    const [a, b] = pair.features;
    return [{ pair, column: a, row: b }, { pair, column: b, row: a }];
  });
  svg.append("g").selectAll("rect").data(cells).enter().append("rect")
    .attr("class", "cell").attr("data-rank", (cell) => cell.pair.rank)
    .attr("x", (cell) => x(cell.column)).attr("y", (cell) => y(names.length - 1 - cell.row))
    .attr("width", x.bandwidth()).attr("height", y.bandwidth())
    .attr("fill", (cell) => colour(cell.pair.value))
    .on("click", (cell) => choose(cell.pair))
    .append("title").text(({ pair }) => `${pairName(pair)}\n${filled(words.numbers, pair)}`);
  drawLegend(svg, colour, range, side + 24, side);
  drawTitle(svg, words.statistic, side / 2, -10, 400).attr("class", "title");
  frame(svg);
}

function colouring(kind, { low, high }) {
  if (kind === "pd") return [d3.scaleSequential(d3.interpolateViridis), [low, high]];
  const reach = Math.max(-low, high);
  return [d3.scaleSequential((share) => d3.interpolateRdBu(1 - share)), [-reach, reach]];
}

function drawSurface(kind, pair) {
  const svg = d3.select(`#${kind}`);
  const [width, height] = [290, 200];
  const [first, second] = pair.features.map((at) => data.features[at]);
  const [xLabels, yLabels] = [first, second].map(pointLabels);
  const { x, y, left, bottom } = drawAxes(svg, xLabels, yLabels, width, height, 80);
  const surface = pair[kind][outputChoice.selectedIndex];
  const [scale, range] = colouring(kind, surface);
  const colour = range[0] < range[1] ? scale.domain(range) : () => scale(0.5);
  const empty = bytes(pair.empty);
  const cells = unpacked(surface).map((value, at) => ({
    value,
    column: Math.floor(at / yLabels.length),
    row: at % yLabels.length,
    isEmpty: (empty[at >> 3] >> (7 - (at & 7))) & 1,
  }));
  svg.append("g").attr("shape-rendering", "crispEdges").selectAll("rect").data(cells).enter()
    .append("rect").attr("class", "patch")
    .attr("x", (cell) => x(cell.column)).attr("y", (cell) => y(cell.row))
    .attr("width", x.bandwidth()).attr("height", y.bandwidth())
    .attr("fill", (cell) => colour(cell.value))
    .append("title")
    .text((cell) => `${xLabels[cell.column]}, ${yLabels[cell.row]}: ${d3.format(",.4~g")(cell.value)}`);
  const stroke = ({ column, row }) => `M${x(column)},${y(row) + y.step()}l${x.step()},${-y.step()}`;
  svg.append("path").attr("stroke", "#888").attr("pointer-events", "none")
    .attr("d", cells.filter((cell) => cell.isEmpty).map(stroke).join(""));
  drawLegend(svg, colour, range, width + 22, height);
  drawTitle(svg, words[kind], width / 2, -10, width + 60).attr("class", "title");
  drawTitle(svg, first.name, width / 2, height + bottom + 20, width + 60);
  drawTitle(svg, second.name, -left - 14, height / 2, height + 20, -90);
  frame(svg);
}

function choose(pair) {
  chosen = pair;
  d3.selectAll(".cell").classed("chosen", (cell) => cell.pair === pair).filter(".chosen").raise();
  tableRows.forEach((row, at) => row.classList.toggle("chosen", at + 1 === pair.rank));
  d3.select("#chosen h3").text(pairName(pair));
  d3.select("#chosen-numbers").text(filled(words.numbers, pair));
  d3.selectAll("#surfaces svg *").remove();
  d3.select("#surfaces").attr("hidden", pair.pd ? null : "");
  if (pair.pd) for (const kind of ["pd", "interaction"]) drawSurface(kind, pair);
  d3.select("#chosen-note").text(pair.pd ? surfaceNote(pair) : words.no_surface);
}

function surfaceNote(pair) {
  const thinned = pair.features
    .map((at) => data.features[at])
    .filter((feature) => feature.points.length < feature.all_points)
    .map((feature) => filled(words.points_cut, { ...feature, count: feature.points.length }));
  const output = data.outputs[outputChoice.selectedIndex];
  return [filled(words.surface_help, { output }), ...thinned].join(" ");
}

// The table is in rank order until someone sorts it. Its rows are also the way in by keyboard.
tableRows.forEach((row, at) => {
  const pair = pairsByRank.get(at + 1);
  if (!pair) return;
  const show = () => {
    choose(pair);
    document.getElementById("explore").scrollIntoView({ behavior: "smooth" });
  };
  Object.assign(row, { className: "clickable", tabIndex: 0, onclick: show });
  row.onkeydown = (event) => event.key === "Enter" && show();
});
outputChoice.addEventListener("change", () => choose(chosen));
drawHeatmap();
choose(data.pairs[0]);
