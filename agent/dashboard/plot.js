// Chart.js, in the page's colours. The simulator's report inlines this file, so it imports nothing.

export const colour = (variable) => getComputedStyle(document.body).getPropertyValue(variable).trim();

/** `ink` is #rrggbb. */
export const faded = (ink, opacity) => ink + Math.round(255 * opacity).toString(16).padStart(2, "0");

/** A dataset through the points that `x` and `y` give. `style` has Chart.js's options for a line. */
export function line(x, y, ink, style) {
  return {
    data: x.map((value, at) => ({ x: value, y: y[at] })),
    borderColor: ink, borderWidth: 2, borderJoinStyle: "round",
    pointRadius: 0, pointHoverRadius: 3, pointHoverBackgroundColor: ink,
    ...style,
  };
}

/** The style of the `n`th area of a stack, whose y axis is `stacked`. */
export const layer = (n, backgroundColor) =>
  ({ fill: n ? "-1" : "origin", backgroundColor, borderWidth: 0, pointHoverRadius: 0 });

/** A name beside its colour, for a legend or a tip. It is HTML and not canvas, so it can wrap. */
export function swatch(tag, ink, name, value) {
  const node = Object.assign(document.createElement(tag), { className: "swatch" });
  node.style.setProperty("--colour", ink);
  const text = node.appendChild(document.createElement("span"));
  text.append(Object.assign(document.createElement("bdi"), { textContent: name }), value ? `: ${value}` : "");
  return node;
}

/**
 * Draws `datasets` in `node`, or redraws them. `scales` are Chart.js's, and linear.
 * `describe` is given the points nearest the pointer along `hover` ("x", "y" or "xy"), each with its
 * `dataset`, `dataIndex` and `raw` value. It returns the tip's lines, as strings or swatches.
 */
export function plot(node, datasets, { scales, hover, describe }) {
  const chart = Chart.getChart(node.querySelector("canvas")) ?? create(node);
  chart.data.datasets = datasets;
  chart.options = {
    animation: false,
    maintainAspectRatio: false,
    locale: "en",
    layout: { autoPadding: false, padding: { top: 8, right: 4 } },
    scales: Object.fromEntries(Object.entries(scales).map(([id, scale]) => [id, axis(node, id, scale)])),
    interaction: { mode: "nearest", axis: hover, intersect: false, includeInvisible: true },
    plugins: {
      legend: { display: false },
      tooltip: { enabled: false, position: "nearest", external: () => showTip(node, chart, hover, describe) },
    },
  };
  chart.update();
}

function create(node) {
  const [canvas, rule, tip] = ["canvas", "div", "div"].map((tag) => document.createElement(tag));
  Object.assign(rule, { className: "rule", hidden: true });
  Object.assign(tip, { className: "tip", hidden: true });
  node.append(canvas, rule, tip);
  // Chart.js takes its first size here, and the next only a frame or two later.
  return new Chart(canvas, { type: "line", options: { maintainAspectRatio: false } });
}

function axis(node, id, { title, ticks, ...scale }) {
  const { fontFamily, fontSize } = getComputedStyle(node);
  const text = { color: colour("--soft"), font: { family: fontFamily, size: parseFloat(fontSize) } };
  return {
    type: "linear",
    title: { ...text, display: Boolean(title), text: title },
    ticks: { ...text, maxRotation: 0, maxTicksLimit: 7, includeBounds: false, padding: 6, autoSkipPadding: 12, ...ticks },
    grid: { display: id === "y", color: colour("--line"), drawTicks: false },
    border: { display: id === "x", color: colour("--edge") },
    ...scale,
  };
}

function showTip(node, { tooltip, chartArea, width, height }, hover, describe) {
  const [, rule, tip] = node.children;
  const nearest = tooltip.opacity ? tooltip.dataPoints : [];
  // Midway between two columns of points, both are nearest.
  const points = nearest.filter(({ element }) => element.x === nearest[0].element.x);
  tip.hidden = !points.length;
  rule.hidden = tip.hidden || hover !== "x";
  if (tip.hidden) return;
  tip.replaceChildren(...describe(points).map((text) =>
    (text instanceof Node ? text : Object.assign(document.createElement("div"), { textContent: text }))));

  const { x } = points[0].element;
  const within = (value, most) => `${Math.max(0, Math.min(value, most))}px`;
  const top = hover === "x" ? chartArea.top : tooltip.caretY - tip.offsetHeight / 2;
  tip.style.left = within(x < width / 2 ? x + 12 : x - 12 - tip.offsetWidth, width - tip.offsetWidth);
  tip.style.top = within(top, height - tip.offsetHeight);
  Object.assign(rule.style, { left: `${x}px`, top: `${chartArea.top}px`, height: `${chartArea.height}px` });
}
