// The single run at one checkpoint: a row for each arm, drawn by one of the views.
import { inkAmong } from "colours.js";
import { amount, count, roundsBetween } from "format.js";
import { indices } from "indices.js";
import { shortLabels } from "labels.js";
import { colour, line, plot, swatch } from "plot.js";
import { posteriors } from "posteriors.js";
import { colouredArms } from "shares.js";
import { $, arms, byAmount, last, present, rounds, state, story, sum } from "story.js";

const MAX_ROWS = 60;
const NAMED = 2;
const VIEWS = { posteriors, indices };

let rows, widths;

/** In pixels, of the longest of `texts` on an axis. */
function widest(texts) {
  const { fontSize, fontFamily } = getComputedStyle($("run"));
  const pen = Object.assign(document.createElement("canvas").getContext("2d"), { font: `${fontSize} ${fontFamily}` });
  return Math.max(...Array.from(new Set(texts), (text) => pen.measureText(text).width));
}

/** The longest labels that leave most of the width to the plot. */
function fittingLabels(shown) {
  let labels;
  for (const limit of [32, 24, 16, 12, 10, 8]) {
    labels = shortLabels(arms, limit);
    if (widest(shown.map((arm) => labels[arm])) <= 0.28 * $("run").clientWidth) break;
  }
  return labels;
}

function tally(at, arm) {
  const { successes, failures } = state.policy;
  return `${count(successes[at][arm])} / ${count(successes[at][arm] + failures[at][arm])}`;
}

const figures = (at, arm) => (present(at, arm) ? [...VIEWS[state.view].figures(at, arm), tally(at, arm)] : ["not yet"]);

/** Chooses, labels and measures the rows, which hold still while the run plays. */
export function layOutRun() {
  const played = arms.map(() => 0);
  for (const [arm, times] of state.policy.played.flat()) played[arm] += times;
  const candidates = new Set([byAmount(story.means[last])[0], ...byAmount(played)].filter((arm) => present(last, arm)));
  const shown = [...candidates].slice(0, MAX_ROWS).sort((a, b) => a - b);
  const labels = fittingLabels(shown);
  const coloured = colouredArms(state.policy);
  rows = shown.map((arm, row) => ({ arm, row, label: labels[arm], ink: inkAmong(coloured, arm) }));
  widths = {
    labels: widest(rows.map(({ label }) => label)),
    figures: widest(rounds.flatMap((_, at) => shown.flatMap((arm) => figures(at, arm)))),
  };

  const entry = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  $("names").replaceChildren(...rows.filter(({ arm, label }) => label !== arms[arm])
    .flatMap(({ arm, label }) => [entry("dt", label), entry("dd", arms[arm])]));
  $("caption").textContent = `${VIEWS[state.view].caption()} A tick marks the ${story.meansAre}, which the policy never sees.`
    + (shown.length < candidates.size ? ` Of ${count(candidates.size)} arms, these are the best and the most chosen.` : "");
}

/** What was played since the checkpoint before, and what that paid. */
function step(at) {
  const { label, played, paid } = state.policy;
  const from = rounds[at - 1] ?? 0;
  const name = (arm) => `\u2068${rows.find((row) => row.arm === arm)?.label ?? arms[arm]}\u2069`;
  const most = played[at].toSorted((a, b) => b[1] - a[1]);
  const named = most.length > NAMED + 1 ? most.slice(0, NAMED) : most;
  const often = (times) => (times === 1 ? "once" : `${count(times)} times`);
  const parts = named.map(([arm, times]) => (rounds[at] - from > 1 ? `${name(arm)} (${often(times)})` : name(arm)));
  const others = most.slice(named.length).map(([, times]) => times);
  if (others.length) parts.push(`other arms (${often(sum(others))})`);
  return `${roundsBetween(from, rounds[at])}: ${label} played ${parts.join(", ")}${paid ? ` and was paid ${amount(paid[at])}` : ""}.`;
}

/** A round number a little above `value`, so that the axis moves only now and then. */
function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(1.02 * value));
  return unit * [1.5, 2, 3, 5, 8, 10].find((multiple) => unit * multiple >= 1.02 * value);
}

/** An axis that labels every row, from the top down. */
function rowAxis(label, width, ticks) {
  return {
    min: -0.5, max: rows.length - 0.5, reverse: true, offset: false, grid: { display: false, drawTicks: false },
    afterBuildTicks(axis) {
      axis.ticks = rows.map((_, value) => ({ value }));
    },
    // Chart.js would cut the labels off at a quarter of the chart.
    afterFit(axis) {
      axis.width = width + 12;
    },
    ticks: { autoSkip: false, maxTicksLimit: MAX_ROWS, callback: (row) => label(rows[row]), ...ticks },
  };
}

export function drawRun() {
  const at = Number($("round").value);
  const view = VIEWS[state.view];
  const existing = rows.filter(({ arm }) => present(at, arm));
  const means = existing.map(({ arm }) => story.means[at][arm]);
  const top = Math.min(view.limit, roundedUp(Math.max(view.reach(at, existing), ...means) || 0.9));
  const rowHeight = Math.max(view.leastRowHeight, Math.min(90, 360 / rows.length));
  const radius = 0.38 * rowHeight;
  const meanTicks = line(means, existing.map(({ row }) => row), colour("--text"), {
    label: story.meansAre, showLine: false, clip: false, pointStyle: "line", pointRotation: 90,
    pointRadius: radius, pointHoverRadius: radius, pointBorderWidth: 1.5, pointHoverBorderWidth: 1.5,
  });

  $("step").textContent = step(at);
  $("clock").textContent = `Round ${count(rounds[at])}`;
  $("round").setAttribute("aria-valuetext", $("clock").textContent);
  $("run").style.height = `${rows.length * rowHeight + 60}px`;
  plot($("run"), [meanTicks, ...view.datasets(at, existing, { top, rowHeight })], {
    scales: {
      x: { title: view.title, min: 0, max: top, grid: { color: colour("--line"), drawTicks: false } },
      y: rowAxis(({ label }) => label, widths.labels, { color: colour("--text") }),
      tallies: { ...rowAxis(({ arm }) => figures(at, arm), widths.figures), position: "right" },
    },
    hover: "y",
    describe([{ raw }]) {
      const { arm, ink } = rows[Math.round(raw.y)];
      const mean = `${story.meansAre} ${+story.means[at][arm].toPrecision(4)}`;
      return [swatch("div", ink, arms[arm]), view.describe(at, arm), mean];
    },
  });
}
