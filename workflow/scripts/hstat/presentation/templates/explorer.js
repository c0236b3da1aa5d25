// The pair table's filter, the heatmap of pairs, and the chosen pair's surfaces.
const byId = (id) => document.getElementById(id);
const [data, words] = ["explorer-data", "explorer-words"].map((id) => JSON.parse(byId(id).textContent));
const tableRows = [...document.querySelectorAll("#pairs tbody tr")];
const pairsByRank = new Map(data.pairs.map((pair) => [pair.rank, pair]));
let chosen;

const pairOf = (element) => pairsByRank.get(Number(element.dataset.rank));
const pairName = (pair) => pair.features.map((at) => data.features[at].name).join(" × ");
const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

function unpacked({ low, high, steps }) {
  const view = new DataView(bytes(steps).buffer);
  const value = (_, at) => low + (view.getUint16(2 * at, true) / 65535) * (high - low);
  return Array.from({ length: view.byteLength / 2 }, value);
}

function drawHeatmap() {
  const svg = byId("heatmap");
  const names = data.features.slice(0, data.heatmap_features).map((feature) => feature.name);
  const side = Math.min(480, 56 * names.length);
  const { box } = drawAxes(svg, namedAxis(names, side, 26), namedAxis([...names].reverse(), side, 26));
  const pairs = data.pairs.filter((pair) => Math.max(...pair.features) < names.length);
  const range = [0, Math.max(...pairs.map((pair) => pair.value)) || 1];
  const colour = colourScale("blues", range);
  const [cells, dots] = [add(svg, "g"), add(svg, "g")];
  for (const pair of pairs) {
    for (const [column, row] of [pair.features, [...pair.features].reverse()]) {
      const place = box(column, names.length - 1 - row);
      const cell = add(cells, "rect", { ...place, class: "cell", "data-rank": pair.rank, fill: colour(pair.value) });
      add(cell, "title", {}, `${pairName(pair)}\n${pair.verdict}`);
      cell.addEventListener("click", () => choose(pair));
      const centre = { cx: place.x + place.width / 2, cy: place.y + place.height / 2 };
      if (pair.confirmed) add(dots, "circle", { ...centre, r: 3.5, class: "confirmed" });
    }
  }
  drawLegend(svg, colour, range, side + 12, side);
  drawTitle(svg, words.statistic, side / 2, -10);
  frame(svg);
}

const pointLabel = (point) =>
  point === null ? words.missing : typeof point === "string" ? point : written(point, 6);

function featureAxis({ points, edges }, length) {
  if (!edges) return namedAxis(points.map(pointLabel), length, 18);
  const values = points.filter((point) => point !== null);
  return numberAxis(values, edges, length, values.length < points.length ? words.missing : undefined);
}

function drawSurface(kind, pair, output) {
  const svg = byId(kind);
  const [first, second] = pair.features.map((at) => data.features[at]);
  const [x, y] = [featureAxis(first, 290), featureAxis(second, 200)];
  const { box, left, bottom } = drawAxes(svg, x, y);
  const surface = pair[kind][output];
  const reach = Math.max(-surface.low, surface.high);
  const range = kind === "pd" ? [surface.low, surface.high] : [-reach, reach];
  const colour = colourScale(kind === "pd" ? "viridis" : "diverging", range);
  const empty = bytes(pair.empty);
  const patches = add(svg, "g", { "shape-rendering": "crispEdges" });
  unpacked(surface).forEach((value, at) => {
    const [column, row] = [Math.floor(at / y.cells.length), at % y.cells.length];
    const place = box(column, row);
    const patch = add(patches, "rect", { ...place, class: "patch", "data-value": value, fill: colour(value) });
    const where = [first.points[column], second.points[row]].map(pointLabel).join(", ");
    add(patch, "title", {}, `${where}: ${written(value, 6)}`);
    if ((empty[at >> 3] >> (7 - (at & 7))) & 1) {
      const d = `M${place.x},${place.y + place.height}l${place.width},${-place.height}`;
      add(svg, "path", { d, class: "no-data", "data-cell": [column, row] });
    }
  });
  drawLegend(svg, colour, range, x.length + 12, y.length);
  const [across, up] = shortened([first.axis, second.axis], 40);
  drawTitle(svg, across, x.length / 2, y.length + bottom + 24);
  drawTitle(svg, up, -left - 16, y.length / 2, -90);
  frame(svg);
}

function choose(pair) {
  chosen = pair;
  const output = byId("output").selectedIndex;
  for (const element of document.querySelectorAll("[data-rank]")) {
    const isChosen = element.classList.toggle("chosen", pairOf(element) === pair);
    // Drawn last, so that no neighbour hides its outline.
    if (isChosen && element.matches(".cell")) element.parentNode.append(element);
  }
  byId("chosen-name").textContent = pairName(pair);
  byId("chosen-verdict").textContent = pair.verdict;
  byId("chosen-numbers").textContent = pair.numbers[output] ?? "";
  byId("surfaces").hidden = !pair.pd;
  for (const kind of ["pd", "interaction"]) {
    if (pair.pd) drawSurface(kind, pair, output);
    else byId(kind).replaceChildren();
    byId(`${kind}-caption`).textContent = data.captions[output][kind];
  }
  const thinned = pair.features.map((at) => data.features[at].note);
  byId("chosen-note").textContent = pair.pd ? [words.surface_help, ...thinned].join(" ") : words.no_surface;
}

// The table's rows are also the way in by keyboard.
for (const row of tableRows) {
  const show = () => {
    choose(pairOf(row));
    byId("chosen").scrollIntoView({ behavior: "smooth" });
  };
  row.addEventListener("click", show);
  row.addEventListener("keydown", (event) => event.key === "Enter" && show());
}
byId("filter").addEventListener("change", ({ target }) => {
  for (const row of tableRows) {
    row.hidden = target.value !== "" && !pairOf(row).features.includes(Number(target.value));
  }
  document.querySelector("#pairs .scroll").scrollTop = 0;
});
byId("output").addEventListener("change", () => choose(chosen));
drawHeatmap();
choose(data.pairs.find((pair) => pair.confirmed) ?? data.pairs[0]);
