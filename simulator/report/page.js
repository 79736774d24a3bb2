const COLOURED = 8; // more arms than this cannot be told apart by colour
const MAX_ROWS = 60;
const WINDOWS = 40;

const $ = (id) => document.getElementById(id);
const story = JSON.parse($("story").textContent);
const { means, rounds, policies } = story;
// A bare number beside an axis would read as a value.
const arms = story.arms.map((name, arm) => (name === String(arm) ? `arm ${name}` : name));
const last = rounds.length - 1;
const state = { policy: policies.at(-1), view: "Posteriors", timer: null };

const css = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
const series = (n) => css("--series").split(/\s+/).at(n % 10);
const faded = (hex, opacity) =>
  `rgba(${[1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16))},${opacity})`;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const count = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
const narrow = () => innerWidth < 600;
const ascending = (indices) => indices.toSorted((a, b) => a - b);

// Plotly reads tags and entities in every label.
function text(name, limit = 60) {
  const letters = [...name];
  const half = Math.floor(limit / 2);
  if (letters.length > limit) letters.splice(half, letters.length - limit + 1, "…");
  return letters.join("").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

const spans = rounds.map((round, at) => round - (rounds[at - 1] ?? 0));
const decisions = (policy, arm, from = 0, to = last + 1) =>
  sum(spans.slice(from, to).map((span, at) => span * policy.shares[from + at][arm]));
// An arm keeps its colour under every policy, so the ranking is over all of them.
const use = arms.map((_, arm) => sum(policies.map((policy) => decisions(policy, arm))));
const ranked = [...arms.keys()].sort((a, b) => use[b] - use[a]);
const coloured = ascending(ranked.slice(0, COLOURED));
const rows = ascending(ranked.slice(0, MAX_ROWS));
const colour = (arm) => (coloured.includes(arm) ? series(coloured.indexOf(arm)) : css("--rest"));

function draw(id, traces, { xaxis, yaxis, ...layout }) {
  const axis = { gridcolor: css("--grid"), zeroline: false, automargin: true, fixedrange: true };
  const title = (label) => ({ text: label, standoff: 10, font: { size: 13 } });
  $(id).style.height = `${layout.height}px`;
  Plotly.react(id, traces, {
    paper_bgcolor: css("--card"),
    plot_bgcolor: css("--card"),
    font: { family: "system-ui, sans-serif", size: 13, color: css("--muted") },
    hoverlabel: { bgcolor: css("--card"), bordercolor: css("--grid"), namelength: -1,
                  font: { color: css("--ink") } },
    margin: { l: 10, r: 16, t: 12, b: 44 },
    showlegend: true,
    legend: {
      tracegroupgap: 0,
      ...(narrow() && { orientation: "h", y: 1.02, yanchor: "bottom" }),
      // With an arm hidden, the shares would no longer add up.
      ...(id === "shares" && { itemclick: false, itemdoubleclick: false }),
    },
    xaxis: { ...axis, ...xaxis, title: title(xaxis.title) },
    yaxis: { ...axis, ticklabelstandoff: 6, ...yaxis, title: title(yaxis.title) },
    ...layout,
  }, { displayModeBar: false, responsive: true });
}

const roundAxis = { title: "Round", range: [0, rounds[last]], tickformat: ",~r", hoverformat: ",d",
                    showgrid: false };

function drawRegret() {
  const x = [0, ...rounds];
  const worstFirst = policies.toSorted((a, b) => b.regret[last] - a.regret[last]);
  const shared = (policy) => ({ mode: "lines", legendgroup: policy.label });
  // Many equal bands would blend into mud, so the chosen policy's stands out.
  const opacity = (policy) => (policy === state.policy ? 0.24 : Math.min(0.12, 0.2 / policies.length));
  const bands = worstFirst.map((policy) => ({
    ...shared(policy), showlegend: false, hoverinfo: "skip", line: { width: 0 },
    x: [...x, ...x.toReversed()], y: [0, ...policy.high, ...policy.low.toReversed(), 0],
    fill: "toself", fillcolor: faded(series(policies.indexOf(policy)), opacity(policy)),
  }));
  const lines = worstFirst.map((policy) => ({
    ...shared(policy), x, y: [0, ...policy.regret], name: text(policy.label),
    line: { color: series(policies.indexOf(policy)), width: policy === state.policy ? 3 : 1.75 },
    customdata: [[0, 0], ...policy.low.map((low, at) => [low, policy.high[at]])],
    hovertemplate: "%{y:,.2f} (%{customdata[0]:,.2f} to %{customdata[1]:,.2f})",
  }));
  draw("regret", [...bands, ...lines], {
    height: 380, uirevision: "keep hidden lines hidden", hovermode: "x unified", xaxis: roundAxis,
    yaxis: { title: "Cumulative pseudo-regret", rangemode: "tozero" },
  });
}

function drawShares() {
  // Single rounds of a few runs are mostly noise, so neighbouring checkpoints are pooled.
  const period = (at) => Math.ceil((rounds[at] * WINDOWS) / rounds[last]);
  const starts = [...rounds.keys()].filter((at) => period(at) !== period(at - 1));
  const x = [...starts.map((at) => rounds[at - 1] ?? 0), rounds[last]];
  const layer = (name, members, fill) => {
    const y = starts.map((at, n) =>
      sum(members.map((arm) => decisions(state.policy, arm, at, starts[n + 1]))) / (x[n + 1] - x[n]));
    return {
      name, x, y: [...y, y.at(-1)], stackgroup: "arms", mode: "lines", fillcolor: faded(fill, 0.8),
      line: { width: 0, shape: "hv", color: fill }, hovertemplate: "%{y:.1%}",
    };
  };
  const layers = coloured.map((arm) => layer(text(arms[arm], 32), [arm], colour(arm)));
  const rest = ranked.slice(COLOURED);
  const restName = rest.length === 1 ? text(arms[rest[0]], 32) : `${count(rest.length)} other arms`;
  if (rest.length) layers.push(layer(restName, rest, css("--rest")));
  draw("shares", layers, {
    height: 320, hovermode: "x unified", xaxis: roundAxis,
    yaxis: { title: "Share of decisions", range: [0, 1], tickformat: ".0%" },
  });
}

function posterior(at, arm) {
  const prior = story.priors?.[arm] ?? [1, 1];
  const alpha = state.policy.successes[at][arm] + prior[0];
  const beta = state.policy.failures[at][arm] + prior[1];
  const mean = alpha / (alpha + beta);
  return { alpha, beta, mean, deviation: Math.sqrt((mean * (1 - mean)) / (alpha + beta + 1)) };
}

// Fixed through the run so that the curves are seen to narrow, and close up at click rates.
function topRate() {
  const finals = rows.map((arm) => posterior(last, arm));
  const busiest = finals.reduce((a, b) => (a.alpha + a.beta >= b.alpha + b.beta ? a : b));
  return Math.min(1, 2 * Math.max(busiest.mean + 2 * busiest.deviation, ...(means ?? [])));
}

function ridge(at, arm, row, top) {
  const { alpha, beta, mean, deviation } = posterior(at, arm);
  const from = Math.min(top, Math.max(1e-9, mean - 6 * deviation));
  const to = Math.min(top, 1 - 1e-9, mean + 6 * deviation);
  const x = Array.from({ length: 101 }, (_, n) => from + ((to - from) * n) / 100);
  const log = (p) => (alpha - 1) * Math.log(p) + (beta - 1) * Math.log1p(-p);
  const mode = alpha + beta > 2 ? (alpha - 1) / (alpha + beta - 2) : 0.5;
  // With a parameter under 1 the density has no top, so it is cut off one step from the edge.
  const peak = Math.min(alpha, beta) < 1
    ? Math.max(...x.slice(1, -1).map(log))
    : log(Math.min(1 - 1e-9, Math.max(1e-9, mode)));
  const floor = row + 0.4;
  const curve = x.map((p) => floor - 0.8 * Math.exp(Math.min(0, log(p) - peak)) || floor);
  return {
    x: [0, from, ...x, to, top], y: [floor, floor, ...curve, floor, floor],
    mode: "lines", fill: "toself", fillcolor: faded(colour(arm), 0.3), showlegend: false,
    line: { color: colour(arm), width: 1.5 }, hoverinfo: "text", hoveron: "fills",
    text: `${text(arms[arm])}<br>Beta(${+alpha.toPrecision(10)}, ${+beta.toPrecision(10)}), mean ${mean.toPrecision(3)}`,
  };
}

function indexBars(at) {
  const { basis, mean, bonus } = state.policy.index;
  const bar = (name, values, opacity) => ({
    name, type: "bar", orientation: "h", width: 0.6, showlegend: false,
    y: [...rows.keys()], x: rows.map((arm) => values[at][arm]),
    marker: { color: rows.map((arm) => faded(colour(arm), opacity)), line: { width: 0 } },
    hovertemplate: "%{x:.4f}",
  });
  return [bar(basis, mean, 1), bar("bonus", bonus, 0.35)];
}

function drawRun() {
  const at = Number($("round").value);
  const { successes, failures, index } = state.policy;
  const byIndex = state.view === "Index";
  const rowHeight = Math.max(20, Math.min(90, 360 / rows.length));
  const traces = byIndex ? indexBars(at) : rows.map((arm, row) => ridge(at, arm, row, topRate()));
  let top = topRate();
  let caption = `Each arm's Beta posterior from ${story.priors ? "its given" : "a uniform"} prior, drawn to the same height.`;
  if (byIndex) {
    const indices = rows.map((arm) => index.mean[at][arm] + index.bonus[at][arm]);
    const highest = Math.max(...indices);
    top = Math.max(top, 1.04 * highest);
    caption = `Each arm's index is its ${index.basis} (solid) plus a bonus (pale). The dotted line is the highest.`;
    traces.push({
      x: [highest, highest], y: [-0.5, rows.length - 0.5], mode: "lines", hoverinfo: "skip",
      line: { color: css("--muted"), width: 1, dash: "dot" },
    });
  }
  if (means) {
    caption += " A tick marks the true mean, which the policy never sees.";
    traces.push({
      x: rows.map((arm) => means[arm]), y: [...rows.keys()], mode: "markers", cliponaxis: false,
      marker: { symbol: "line-ns", size: rowHeight * 0.55, line: { color: css("--ink"), width: 1.5 } },
      hovertemplate: "true mean %{x:.4~g}<extra></extra>",
    });
  }
  caption += " On the right are successes / trials so far.";
  if (rows.length < arms.length) caption += ` These are the ${rows.length} most chosen of ${count(arms.length)} arms.`;
  $("caption").textContent = caption;
  $("clock").textContent = `Round ${count(rounds[at])}`;
  $("round").setAttribute("aria-valuetext", $("clock").textContent);
  const tally = (when, arm) =>
    `${count(successes[when][arm])} / ${count(successes[when][arm] + failures[when][arm])}`;
  draw("run", traces, {
    height: rows.length * rowHeight + 60, barmode: "stack", showlegend: false, hovermode: "closest",
    margin: { l: 10, t: 8, b: 44, r: 16 + 8 * Math.max(...rows.map((arm) => tally(last, arm).length)) },
    xaxis: { title: byIndex ? "Index" : "Success rate", range: [0, top] },
    yaxis: {
      range: [rows.length - 0.5, -0.5], showgrid: false, tickfont: { color: css("--ink") },
      tickvals: [...rows.keys()], ticktext: rows.map((arm) => text(arms[arm], narrow() ? 12 : 32)),
    },
    annotations: rows.map((arm, row) => ({
      text: tally(at, arm), xref: "paper", x: 1, xanchor: "left", xshift: 8, y: row, showarrow: false,
    })),
  });
}

function offer(id, labels, choose) {
  $(id).replaceChildren(...labels.map((label, n) => Object.assign(document.createElement("button"), {
    type: "button", textContent: label, onclick: () => { choose(n); drawPolicy(); },
  })));
}

function drawPolicy() {
  const press = (id, label) => {
    for (const button of $(id).children) button.setAttribute("aria-pressed", button.textContent === label);
  };
  press("policies", state.policy.label);
  press("views", state.view);
  $("views").style.visibility = state.policy.index ? "visible" : "hidden";
  drawRegret();
  drawShares();
  drawRun();
}

function choosePolicy(n) {
  state.policy = policies[n];
  state.view = state.policy.index?.bonus[last].some(Boolean) ? "Index" : "Posteriors";
}

function pause() {
  clearInterval(state.timer);
  state.timer = null;
  $("play").textContent = "Play";
}

function play() {
  if (Number($("round").value) === last) $("round").value = 0;
  $("play").textContent = "Pause";
  state.timer = setInterval(() => {
    $("round").stepUp();
    drawRun();
    if (Number($("round").value) === last) pause();
  }, 60);
}

const views = ["Posteriors", "Index"];
offer("policies", policies.map((policy) => policy.label), choosePolicy);
offer("views", views, (n) => { state.view = views[n]; });
Object.assign($("round"), { max: last, value: last, oninput: () => { pause(); drawRun(); } });
$("clock").style.minWidth = `${6 + count(rounds[last]).length}ch`;
$("play").onclick = () => (state.timer ? pause() : play());
for (const query of ["(prefers-color-scheme: dark)", "(max-width: 599px)"]) {
  matchMedia(query).addEventListener("change", drawPolicy);
}
choosePolicy(policies.length - 1);
drawPolicy();
