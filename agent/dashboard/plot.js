// Plotly, in the page's colours. It loads after the answers, which should not wait for it.

import { element } from "./dom.js";

const CONFIG = { displayModeBar: false, responsive: true };
const LONGEST_LABEL = 32;

let loading;

function load() {
  loading ??= new Promise((resolve) => {
    const onerror = () => {
      loading = null; // the next refresh tries again
    };
    document.head.append(element("script", { src: "dashboard/plotly.min.js", onload: resolve, onerror }));
  });
  return loading;
}

export const colour = (variable) => getComputedStyle(document.body).getPropertyValue(variable).trim();

/** Plotly reads tags and entities in any label. */
export function label(name) {
  const letters = [...name];
  const short = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL).join("")}…` : name;
  return short.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export async function plot(node, traces, { x, y, hovermode }, whenEmpty) {
  if (!node.data) node.dataset.empty = "Loading…";
  await load();
  if (traces.length) delete node.dataset.empty;
  else node.dataset.empty = whenEmpty;
  if (!node.offsetWidth) return;
  const axis = { fixedrange: true, zeroline: false, automargin: true, gridcolor: colour("--line"), nticks: 6 };
  const blank = traces.length ? {} : { visible: false };
  await Plotly.react(node, traces, {
    margin: { t: 10, r: 10, b: 36, l: 10 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("--soft") },
    paper_bgcolor: colour("--card"),
    plot_bgcolor: colour("--card"),
    hoverlabel: { bgcolor: colour("--card"), bordercolor: colour("--edge"), font: { color: colour("--text") } },
    showlegend: false,
    dragmode: false,
    hovermode,
    xaxis: { ...axis, showgrid: false, linecolor: colour("--edge"), tickangle: 0, showspikes: false, ...x, ...blank },
    yaxis: { ...axis, ticklabelstandoff: 4, ...y, ...blank },
  }, CONFIG);
}
