// The three charts and their legend.

import { curve, zoom } from "./density.js";
import { $, element, reconcile, write } from "./dom.js";
import { percentTick, plural, rate } from "./format.js";
import { shortLabels } from "./labels.js";
import { departedDecisions } from "./list.js";
import { measureOf } from "./measure.js";
import { colour, faded, layer, line, plot, swatch } from "./plot.js";
import { estimates, shares, steadyRange } from "./series.js";
import { moment, TIME_AXIS } from "./time-axis.js";

const PERCENT = { callback: percentTick };
const TIP_LETTERS = 48;
const IDLE_MS = 60000;

let loading;

/** Chart.js loads after the answers, which should not wait for it. */
function load() {
  loading ??= new Promise((resolve) => {
    const onerror = () => {
      loading = null; // the next refresh tries again
    };
    document.head.append(element("script", { src: "dashboard/chart.umd.min.js", onload: resolve, onerror }));
  });
  return loading;
}

async function show(node, datasets, options, whenEmpty) {
  if (!node.firstChild) node.dataset.empty = "Loading…";
  await load();
  if (datasets.length) delete node.dataset.empty;
  else node.dataset.empty = whenEmpty;
  plot(node, datasets, options);
}

function caption(node, text, label) {
  write($("figcaption", node.parentNode), text);
  node.ariaLabel = label;
}

/** Makes the lines of a tip, which has no room for long names. The legend has them whole. */
function reader(colours, format) {
  const names = [...colours.keys()];
  const labels = shortLabels(names, TIP_LETTERS);
  return ({ label, borderColor }, value) => swatch("div", borderColor, labels[names.indexOf(label)], format(value));
}

export function showDensities(state, colours) {
  const arms = state.arms.filter(({ name }) => colours.has(name));
  const { noun, most, format, tick, beta, isEstimated, densityCaption } = measureOf(state);
  caption($("#densities"), densityCaption, `Posterior density of each arm's ${noun}`);
  const reading = reader(colours, format);
  const [min, max] = arms.length ? zoom(arms.map((arm) => arm.belief), most) : [0, most];
  const curves = (isEstimated() ? arms : []).map((arm) => {
    const ink = colour(colours.get(arm.name));
    const { x, y } = curve(beta(arm), [min, max], most);
    return line(x, y, ink, {
      label: arm.name, borderDash: arm.active ? [] : [3, 3], fill: "origin", backgroundColor: faded(ink, 0.13),
      cubicInterpolationMode: "monotone", // or Chart.js merges points within a pixel, which leaves kinks
    });
  });
  show($("#densities"), curves, {
    scales: { x: { min, max, ticks: { callback: tick } }, y: { display: false, min: 0, bounds: "data", grace: "4%" } },
    hover: "xy",
    describe: (points) => points.map(({ dataset, raw }) => reading(dataset, raw.x)),
  }, "No success yet");

  const others = state.arms.length - arms.length;
  const entries = [...colours, ...(others ? [[`${plural(others, "other arm")}, not charted`, "--others"]] : [])];
  reconcile($("#legend"), entries, String, ([name, variable]) => swatch("li", `var(${variable})`, name));
}

export function showHistory(state, points, colours, whenEmpty = "Not enough history yet") {
  const names = [...colours.keys()].filter((name) => points.at(-1)?.arms.some((arm) => arm.name === name));
  const ink = (name) => colour(colours.get(name));
  const { noun, most, format, tick, estimate, isEstimated, shareCaption } = measureOf(state);
  const overTime = (node, datasets, y, reading) => show(node, datasets, {
    scales: { x: TIME_AXIS, y },
    hover: "x",
    describe: (near) => [moment(near[0].raw.x), ...near.map(({ dataset, raw }) => reading(dataset, raw.y))],
  }, whenEmpty);

  const split = points.length ? shares(points, names, state) : [];
  const lastTraffic = split[0]?.x.at(-1);
  const idle = Date.parse(points.at(-1)?.time) - lastTraffic > IDLE_MS;
  write($("#share-caption"), `${shareCaption}${departedDecisions(state) ? ", among the present arms" : ""}`);
  write($("#idle"), state.finished ? "until the finish" : idle ? `none since ${moment(lastTraffic)}` : "");
  const areas = split.map(({ name, x, y }, n) =>
    line(x, y, ink(name), { label: name, stepped: "after", ...layer(n, faded(ink(name), 0.75)) }));
  // Among many arms the leaders may hold only a sliver of the traffic, which then sets the scale.
  const whole = split.reduce((sum, { y }) => sum + y.at(-1), 0) > 0.8;
  const height = whole ? { max: 1, ticks: { ...PERCENT, stepSize: 0.25 } } : { ticks: PERCENT };
  overTime($("#shares"), areas, { stacked: true, min: 0, ...height }, reader(colours, rate));

  if (!estimate) return;
  caption($("#rates"), `Estimated ${noun}`, `Estimated ${noun} over time`);
  const means = estimates(points.filter((point) => isEstimated(point)), names, estimate);
  const [min, max] = means.length ? steadyRange(means, most) : [0, most];
  const lines = means.map(({ name, x, y }) => line(x, y, ink(name), { label: name }));
  overTime($("#rates"), lines, { min, max, ticks: { callback: tick } }, reader(colours, format));
}
