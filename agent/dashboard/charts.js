// The three charts and their legend.

import { curve, zoom } from "./density.js";
import { $, element, reconcile } from "./dom.js";
import { plural } from "./format.js";
import { colour, label, plot } from "./plot.js";
import { rates, shares, steadyRange } from "./series.js";

const PERCENT = { tickformat: ".4~p", hoverformat: ".3~p" };
const TIME = { type: "date", nticks: 4, hoverformat: "%b %-d, %H:%M:%S" };

export function showDensities(state, colours) {
  const arms = state.arms.filter(({ name }) => colours.has(name));
  const range = zoom(arms.map((arm) => arm.posterior));
  const traces = arms.map(({ name, posterior, active }) => {
    const ink = colour(colours.get(name));
    return {
      ...curve(posterior, range),
      name: label(name),
      mode: "lines",
      line: { color: ink, width: 2, simplify: false, dash: active ? "solid" : "dot" },
      fill: "tozeroy",
      fillcolor: `${ink}22`,
      hovertemplate: "%{fullData.name}: %{x}<extra></extra>",
    };
  });
  const axes = { x: { ...PERCENT, range }, y: { visible: false, rangemode: "tozero" }, hovermode: "closest" };
  plot($("#densities"), traces, axes);

  const others = state.arms.length - arms.length;
  const entries = [...colours, ...(others ? [[`${plural(others, "other arm")}, not charted`, "--others"]] : [])];
  reconcile($("#legend"), entries, String, ([name, variable]) => {
    const entry = element("li", { title: name }, element("i", { className: "dot" }), element("span", {}, name));
    entry.style.setProperty("--colour", `var(${variable})`);
    return entry;
  });
}

export function showHistory(points, colours, whenEmpty = "Not enough history yet") {
  const names = [...colours.keys()].filter((name) => points.at(-1)?.arms.some((arm) => arm.name === name));
  const trace = ({ name, x, y }) => ({
    x, y, name: label(name), mode: "lines", hovertemplate: "%{fullData.name}: %{y}<extra></extra>",
    line: { color: colour(colours.get(name)), width: 2 },
  });
  const areas = (points.length ? shares(points, names) : []).map((series) => ({
    ...trace(series),
    stackgroup: "all",
    line: { width: 0, shape: "vh", color: colour(colours.get(series.name)) },
    fillcolor: `${colour(colours.get(series.name))}c0`,
  }));
  // Among many arms the leaders may hold only a sliver of the traffic, which then sets the scale.
  const whole = areas.reduce((sum, { y }) => sum + y.at(-1), 0) > 0.8;
  const height = whole ? { range: [0, 1], dtick: 0.25 } : { rangemode: "tozero" };
  plot($("#shares"), areas, { x: TIME, y: { ...PERCENT, ...height }, hovermode: "x" }, whenEmpty);

  const lines = rates(points, names);
  const y = { ...PERCENT, range: lines.length ? steadyRange(lines) : [0, 1] };
  plot($("#rates"), lines.map(trace), { x: TIME, y, hovermode: "x" }, whenEmpty);
}
