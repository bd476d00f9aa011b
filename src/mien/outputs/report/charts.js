// The report's charts. A timeline is drawn when it comes into view, or for printing.

const data = JSON.parse(document.getElementById("data").textContent);
const MOST_POINTS = 900;
const PRINTED_WIDTH = 680;
const FONT = { family: "system-ui, sans-serif", size: 12, color: "#1b2322" };
const CONFIG = { displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] };

// Plotly reads some markup in its labels.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function drawComparison() {
  const menu = document.getElementById("kind");
  const rows = data.compared[menu.value];
  const traces = data.classes.map(({ name, colour }, k) => ({
    type: "bar",
    name: asText(name),
    x: rows.map(([marker]) => asText(marker || "whole recording")),
    y: rows.map(([, , means]) => means[k]),
    marker: { color: colour, line: { color: "#0004", width: 1 } },
    error_y: { array: rows.map(([, , , margins]) => margins?.[k] ?? null), thickness: 1, width: 2, color: "#333" },
  }));
  const tops = rows.flatMap(([, , means, margins]) => means.map((mean, k) => mean + (margins?.[k] ?? 0)));
  const layout = {
    font: FONT,
    margin: { l: 56, r: 8, t: 30, b: 30 },
    legend: { orientation: "h", y: 1.1 },
    xaxis: { type: "category", automargin: true },
    yaxis: {
      tickformat: ".0%",
      range: [0, Math.min(1, 1.05 * tops.reduce((a, b) => Math.max(a, b)))],
      title: { text: menu.selectedOptions[0].text },
    },
  };
  Plotly.react("comparison", traces, layout, CONFIG);
}

// The stretch that is in view, in no more points than can be seen.
function tracesOf(line, from, to) {
  line.bytes ??= Uint8Array.from(atob(line.bins), (letter) => letter.charCodeAt(0));
  const count = line.bytes.length / data.classes.length;
  const width = (line.end - line.start) / count;
  const first = Math.min(count - 1, Math.max(0, Math.floor((from - line.start) / width)));
  const last = Math.max(first + 1, Math.min(count, Math.ceil((to - line.start) / width)));
  const step = Math.ceil((last - first) / MOST_POINTS);
  const starts = Array.from({ length: Math.ceil((last - first) / step) }, (_, i) => first + i * step);
  const x = [...starts, last].map((bin) => line.start + bin * width);
  const heights = data.classes.map((_, k) =>
    [...starts, starts.at(-1)].map((bin) => {
      const part = line.bytes.subarray(k * count + bin, k * count + Math.min(bin + step, last));
      return part.reduce((a, b) => a + b, 0) / part.length / 255;
    }),
  );
  const seen = x.map((_, i) => heights.reduce((sum, y) => sum + y[i], 0));
  const area = { x, stackgroup: "all", mode: "lines", line: { width: 0, shape: "hv" } };
  const classes = data.classes.map(({ name, colour }, k) => ({
    ...area,
    name: asText(name),
    y: heights[k],
    fillcolor: colour,
    text: heights[k].map((y, i) => (seen[i] ? `${Math.round((100 * y) / seen[i])}%` : "missing")),
    hovertemplate: "%{text}",
  }));
  const hatching = { shape: "/", size: 5, solidity: 0.15, fgcolor: "#8a9492", bgcolor: "#fff" };
  const gaps = { ...area, y: seen.map((share) => (share > 0.97 ? 0 : 1 - share)), fillpattern: hatching, hoverinfo: "skip" };
  return [...classes, gaps];
}

function drawTimeline(element, width) {
  if (element.data) return;
  const line = data.timelines[element.dataset.index];
  const shades = line.markers.flatMap(([, x0, x1], i) => {
    const shade = { type: "rect", yref: "paper", x0, x1, y1: 1.16, fillcolor: i % 2 ? "#0b7a7526" : "#0b7a7540", line: { width: 0 } };
    return [{ ...shade, y0: 1 }, { ...shade, y0: 0, fillcolor: "#0b7a750f", line: { width: 0.5, color: "#0b7a75" } }];
  });
  const labels = (from, to) =>
    line.markers
      .map(([label, x0, x1]) => [label, Math.max(x0, from), Math.min(x1, to)])
      .filter(([label, x0, x1]) => ((x1 - x0) / (to - from)) * (width ?? element.clientWidth) > 6 * Math.min(label.length, 12))
      .map(([label, x0, x1]) => ({ text: asText(label), x: (x0 + x1) / 2, y: 1.08, yref: "paper", yanchor: "middle", showarrow: false, font: { size: 11 } }));
  const layout = {
    width,
    font: FONT,
    margin: { l: 40, r: 8, t: 24, b: 24 },
    showlegend: false,
    hovermode: "x unified",
    xaxis: { range: [line.start, line.end], minallowed: line.start, maxallowed: line.end, ticksuffix: " s", hoverformat: ".2f", showgrid: false, zeroline: false },
    yaxis: { range: [0, 1], fixedrange: true, tickformat: ".0%", dtick: 0.5, showgrid: false },
    shapes: shades,
    annotations: labels(line.start, line.end),
  };
  Plotly.newPlot(element, tracesOf(line, line.start, line.end), layout, { ...CONFIG, displayModeBar: false });
  element.on("plotly_relayout", (change) => {
    if (!Object.keys(change).some((key) => key.startsWith("xaxis"))) return;
    const range = element.layout.xaxis.range;
    Plotly.react(element, tracesOf(line, ...range), { ...element.layout, annotations: labels(...range) });
  });
}

const timelines = [...document.querySelectorAll(".timeline")];
const drawn = () => [...document.querySelectorAll(".chart")].filter((chart) => chart.data);
const fitToScreen = () => drawn().forEach((chart) => Plotly.relayout(chart, { width: chart.clientWidth }));
const watcher = new IntersectionObserver(
  (entries) => entries.forEach(({ isIntersecting, target }) => isIntersecting && drawTimeline(target)),
  { rootMargin: "200px" },
);

if (document.getElementById("kind")) {
  drawComparison();
  document.getElementById("kind").addEventListener("change", drawComparison);
}
timelines.forEach((element) => watcher.observe(element));
addEventListener("resize", fitToScreen);
addEventListener("afterprint", fitToScreen);
addEventListener("beforeprint", () => {
  drawn().forEach((chart) => Plotly.relayout(chart, { width: PRINTED_WIDTH }));
  timelines.forEach((element) => drawTimeline(element, PRINTED_WIDTH));
});
