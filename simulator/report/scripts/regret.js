// Every policy's regret by round.
import { COLOURED, inkAmong } from "colours.js";
import { count, fixed, roundAxis } from "format.js";
import { colour, faded, line, plot, swatch } from "plot.js";
import { $, bestFirst, last, policies, rounds, state, story } from "story.js";

const BANDS = {
  error: {
    name: "95% interval of the mean",
    caption: "A line is the mean over runs, and its band is a 95% interval of that mean.",
  },
  spread: {
    name: `${story.percentiles.join("th to ")}th percentile of runs`,
    caption: `A line is the mean over runs. Its band spans the ${story.percentiles.join("th to ")}th percentile of `
      + "single runs, so bands can overlap where the means clearly differ.",
  },
};

const coloured = bestFirst.slice(0, COLOURED);
const hidden = new Set();
const ink = (policy) =>
  (policy === state.policy && !coloured.includes(policy) ? colour("--text") : inkAmong(coloured, policy));

export function drawRegret() {
  const shown = bestFirst.filter((policy) => !hidden.has(policy));
  const fromZero = (policy, values, style) => line([0, ...rounds], [0, ...values], ink(policy), style);
  // Many equal bands would blend into mud, so the chosen policy's stands out.
  const opacity = (policy) => (policy === state.policy ? 0.24 : Math.min(0.12, 0.4 / policies.length));
  const edge = { borderWidth: 0, pointHoverRadius: 0 };
  const bands = shown.filter((policy) => policy.bands).flatMap((policy) => {
    const [low, high] = policy.bands[state.band];
    const fill = { fill: "-1", backgroundColor: faded(ink(policy), opacity(policy)) };
    return [fromZero(policy, low, edge), fromZero(policy, high, { ...edge, ...fill })];
  });
  const lines = shown.map((policy) =>
    fromZero(policy, policy.regret, { label: policy.label, borderWidth: policy === state.policy ? 3 : 1.75 }));
  const reading = (policy, at) => {
    const figure = (values) => fixed(values[at] ?? 0, 2);
    const band = policy.bands ? ` (${policy.bands[state.band].map(figure).join(" to ")})` : "";
    return swatch("div", ink(policy), policy.label, figure(policy.regret) + band);
  };
  const band = state.policy.bands && BANDS[state.band];
  plot($("regret"), [...lines, ...bands], {
    scales: { x: roundAxis(rounds[last]), y: { title: `Cumulative pseudo-regret${story.cap ? ", in amounts" : ""}`, min: 0 } },
    hover: "x",
    describe: ([{ raw, dataIndex }]) => [
      `Round ${count(raw.x)}${band ? ` (${band.name})` : ""}`,
      ...shown.map((policy) => reading(policy, dataIndex - 1)),
    ],
  });
  $("band-caption").textContent = band?.caption ?? "There is one run, so a line has no band.";
  bestFirst.forEach((policy, n) => {
    const button = $("regret-legend").children[n];
    button.style.setProperty("--colour", ink(policy));
    button.setAttribute("aria-pressed", !hidden.has(policy));
  });
}

/** A click hides or shows a policy's line, and a double click shows it alone, or all again. */
function legendButton(policy) {
  const others = policies.filter((other) => other !== policy);
  return Object.assign(swatch("button", ink(policy), policy.label, policy.estimate), {
    onclick() {
      if (!hidden.delete(policy)) hidden.add(policy);
      drawRegret();
    },
    ondblclick() {
      const alone = others.every((other) => hidden.has(other));
      hidden.clear();
      if (!alone) for (const other of others) hidden.add(other);
      drawRegret();
    },
  });
}

$("regret-legend").append(...bestFirst.map(legendButton));
