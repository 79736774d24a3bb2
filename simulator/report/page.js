// Runs after the dashboard's plot.js, in one module: colour, faded, layer, line, plot and swatch are its.

const COLOURED = 8; // more arms than this cannot be told apart by colour
const MAX_ROWS = 60;
const WINDOWS = 40;

const $ = (id) => document.getElementById(id);
const story = JSON.parse($("story").textContent);
const { means, rounds, policies } = story;
// A bare number beside an axis would read as a value.
const arms = story.arms.map((name, arm) => (name === String(arm) ? `arm ${name}` : name));
const last = rounds.length - 1;
const state = { policy: policies.at(-1), view: "Posteriors", hidden: new Set(), timer: null };

const series = (n) => colour("--series").split(/\s+/).at(n % 10);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const count = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
const narrow = () => innerWidth < 600;
const ascending = (indices) => indices.toSorted((a, b) => a - b);
const fixed = (value, digits) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

function shortened(name, limit) {
  const letters = [...name];
  if (letters.length > limit) letters.splice(Math.floor(limit / 2), letters.length - limit + 1, "…");
  return letters.join("");
}

const spans = rounds.map((round, at) => round - (rounds[at - 1] ?? 0));
const decisions = (policy, arm, from = 0, to = last + 1) =>
  sum(spans.slice(from, to).map((span, at) => span * policy.shares[from + at][arm]));
// An arm keeps its colour under every policy, so the ranking is over all of them.
const use = arms.map((_, arm) => sum(policies.map((policy) => decisions(policy, arm))));
const ranked = [...arms.keys()].sort((a, b) => use[b] - use[a]);
const coloured = ascending(ranked.slice(0, COLOURED));
const rows = ascending(ranked.slice(0, MAX_ROWS));
const ink = (arm) => (coloured.includes(arm) ? series(coloured.indexOf(arm)) : colour("--rest"));

const roundAxis = { title: "Round", min: 0, max: rounds[last], ticks: { precision: 0 } };
const roundOf = ([point]) => `Round ${count(point.raw.x)}`;
const worstFirst = policies.toSorted((a, b) => b.regret[last] - a.regret[last]);
const policyInk = (policy) => series(policies.indexOf(policy));

function drawRegret() {
  const shown = worstFirst.filter((policy) => !state.hidden.has(policy));
  const fromZero = (policy, field, style) => line([0, ...rounds], [0, ...policy[field]], policyInk(policy), style);
  // Many equal bands would blend into mud, so the chosen policy's stands out.
  const opacity = (policy) => (policy === state.policy ? 0.24 : Math.min(0.12, 0.2 / policies.length));
  const edge = { borderWidth: 0, pointHoverRadius: 0 };
  const bands = shown.flatMap((policy) => [
    fromZero(policy, "low", edge),
    fromZero(policy, "high", { ...edge, fill: "-1", backgroundColor: faded(policyInk(policy), opacity(policy)) }),
  ]);
  const lines = shown.map((policy) =>
    fromZero(policy, "regret", { label: policy.label, borderWidth: policy === state.policy ? 3 : 1.75 }));
  const reading = (policy, at) => {
    const [mean, low, high] = ["regret", "low", "high"].map((field) => fixed(policy[field][at] ?? 0, 2));
    return swatch("div", policyInk(policy), policy.label, `${mean} (${low} to ${high})`);
  };
  plot($("regret"), [...lines, ...bands], {
    scales: { x: roundAxis, y: { title: "Cumulative pseudo-regret", min: 0 } },
    hover: "x",
    describe: (points) => [roundOf(points), ...shown.map((policy) => reading(policy, points[0].dataIndex - 1))],
  });
  worstFirst.forEach((policy, n) => {
    const button = $("regret-legend").children[n];
    button.style.setProperty("--colour", policyInk(policy));
    button.setAttribute("aria-pressed", !state.hidden.has(policy));
  });
}

/** A click hides or shows a policy's line, and a double click shows it alone, or all again. */
function legendButton(policy) {
  const others = policies.filter((other) => other !== policy);
  return Object.assign(swatch("button", policyInk(policy), policy.label), {
    onclick() {
      if (!state.hidden.delete(policy)) state.hidden.add(policy);
      drawRegret();
    },
    ondblclick() {
      state.hidden = new Set(others.every((other) => state.hidden.has(other)) ? [] : others);
      drawRegret();
    },
  });
}

function drawShares() {
  // Single rounds of a few runs are mostly noise, so neighbouring checkpoints are pooled.
  const period = (at) => Math.ceil((rounds[at] * WINDOWS) / rounds[last]);
  const starts = [...rounds.keys()].filter((at) => period(at) !== period(at - 1));
  const x = [...starts.map((at) => rounds[at - 1] ?? 0), rounds[last]];
  const groups = coloured.map((arm) => [arms[arm], [arm]]);
  const rest = ranked.slice(COLOURED);
  if (rest.length) groups.push([rest.length === 1 ? arms[rest[0]] : `${count(rest.length)} other arms`, rest]);
  const layers = groups.map(([label, members], place) => {
    const y = starts.map((at, n) =>
      sum(members.map((arm) => decisions(state.policy, arm, at, starts[n + 1]))) / (x[n + 1] - x[n]));
    const fill = ink(members[0]);
    return line(x, [...y, y.at(-1)], fill, { label, stepped: "before", ...layer(place, faded(fill, 0.8)) });
  });
  const reading = ({ dataset, raw }) => swatch("div", dataset.borderColor, dataset.label, `${fixed(100 * raw.y, 1)}%`);
  plot($("shares"), layers, {
    scales: {
      x: roundAxis,
      y: { title: "Share of decisions", stacked: true, min: 0, max: 1, ticks: { callback: (share) => `${count(100 * share)}%` } },
    },
    hover: "x",
    describe: (points) => [roundOf(points), ...points.map(reading).reverse()],
  });
  $("shares-legend").replaceChildren(...layers.map(({ borderColor, label }) => swatch("div", borderColor, label)));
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
  return line([0, from, ...x, to, top, 0], [floor, floor, ...curve, floor, floor, floor], ink(arm), {
    fill: "shape", backgroundColor: faded(ink(arm), 0.3), borderWidth: 1.5, pointHoverRadius: 0,
  });
}

function indexBars(at, rowHeight) {
  const { mean, bonus } = state.policy.index;
  const bars = (ends, opacity) => ({
    type: "bar", indexAxis: "y", grouped: false, barThickness: 0.6 * rowHeight,
    data: rows.map((arm, y) => ({ x: ends(mean[at][arm] ?? 0, bonus[at][arm] ?? 0), y })),
    backgroundColor: rows.map((arm) => faded(ink(arm), opacity)),
  });
  return [bars((base) => [0, base], 1), bars((base, extra) => [base, base + extra], 0.35)];
}

function describeArm(at, arm) {
  const { alpha, beta, mean } = posterior(at, arm);
  const { index } = state.policy;
  const figure = (values) => values[at][arm]?.toFixed(4) ?? "none";
  const belief = state.view === "Index"
    ? `${index.basis} ${figure(index.mean)}, bonus ${figure(index.bonus)}`
    : `Beta(${+alpha.toPrecision(10)}, ${+beta.toPrecision(10)}), mean ${mean.toPrecision(3)}`;
  return [swatch("div", ink(arm), arms[arm]), belief, ...(means ? [`true mean ${+means[arm].toPrecision(4)}`] : [])];
}

/** An axis that labels every row, from the top down. */
function rowAxis(label, ticks) {
  return {
    min: -0.5, max: rows.length - 0.5, reverse: true, offset: false, grid: { display: false, drawTicks: false },
    afterBuildTicks(axis) {
      axis.ticks = rows.map((_, value) => ({ value }));
    },
    ticks: { autoSkip: false, maxTicksLimit: MAX_ROWS, callback: (row) => label(rows[row]), ...ticks },
  };
}

function drawRun() {
  const at = Number($("round").value);
  const { successes, failures, index } = state.policy;
  const byIndex = state.view === "Index";
  const rowHeight = Math.max(20, Math.min(90, 360 / rows.length));
  let top = topRate();
  const datasets = byIndex ? indexBars(at, rowHeight) : rows.map((arm, row) => ridge(at, arm, row, top));
  let caption = `Each arm's Beta posterior from ${story.priors ? "its given" : "a uniform"} prior, drawn to the same height.`;
  if (byIndex) {
    const indices = rows.map((arm) => index.mean[at][arm] + index.bonus[at][arm]);
    const highest = Math.max(...indices);
    top = Math.max(top, 1.04 * highest);
    caption = `Each arm's index is its ${index.basis} (solid) plus a bonus (pale). The dotted line is the highest.`;
    datasets.unshift(line([highest, highest], [-0.49, rows.length - 0.51], colour("--soft"), {
      borderWidth: 1, borderDash: [2, 3], pointHoverRadius: 0,
    }));
  }
  if (means) {
    caption += " A tick marks the true mean, which the policy never sees.";
    const radius = 0.38 * rowHeight;
    datasets.unshift(line(rows.map((arm) => means[arm]), [...rows.keys()], colour("--text"), {
      showLine: false, clip: false, pointStyle: "line", pointRotation: 90,
      pointRadius: radius, pointHoverRadius: radius, pointBorderWidth: 1.5, pointHoverBorderWidth: 1.5,
    }));
  }
  caption += " On the right are successes / trials so far.";
  if (rows.length < arms.length) caption += ` These are the ${rows.length} most chosen of ${count(arms.length)} arms.`;
  $("caption").textContent = caption;
  $("clock").textContent = `Round ${count(rounds[at])}`;
  $("round").setAttribute("aria-valuetext", $("clock").textContent);
  const tally = (when, arm) =>
    `${count(successes[when][arm])} / ${count(successes[when][arm] + failures[when][arm])}`;
  $("run").style.height = `${rows.length * rowHeight + 60}px`;
  plot($("run"), datasets, {
    scales: {
      x: { title: byIndex ? "Index" : "Success rate", min: 0, max: top, grid: { color: colour("--line"), drawTicks: false } },
      y: rowAxis((arm) => shortened(arms[arm], narrow() ? 12 : 32), { color: colour("--text") }),
      tallies: {
        ...rowAxis((arm) => tally(at, arm)),
        position: "right",
        // As wide as at the end, so that the plot holds still while the run plays.
        afterFit(axis) {
          axis.width = 12 + 7.5 * Math.max(...rows.map((arm) => tally(last, arm).length));
        },
      },
    },
    hover: "y",
    describe: ([{ raw }]) => describeArm(at, rows[Math.round(raw.y)]),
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
$("regret-legend").append(...worstFirst.map(legendButton));
offer("views", views, (n) => { state.view = views[n]; });
Object.assign($("round"), { max: last, value: last, oninput: () => { pause(); drawRun(); } });
$("clock").style.minWidth = `${6 + count(rounds[last]).length}ch`;
$("play").onclick = () => (state.timer ? pause() : play());
for (const query of ["(prefers-color-scheme: dark)", "(max-width: 599px)"]) {
  matchMedia(query).addEventListener("change", drawPolicy);
}
choosePolicy(policies.length - 1);
drawPolicy();
