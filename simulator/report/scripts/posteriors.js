// The single run's view of each arm's Beta posterior.
import { amount } from "format.js";
import { faded, line } from "plot.js";
import { state, story } from "story.js";

const cap = story.cap ?? 1; // the Beta of an amount is in caps

function posterior(at, arm) {
  const { beliefs, successes, failures } = state.policy;
  const prior = story.priors?.[arm] ?? [1, 1];
  const [alpha, beta] = beliefs?.[at][arm] ?? [successes[at][arm] + prior[0], failures[at][arm] + prior[1]];
  const mean = alpha / (alpha + beta);
  return { alpha, beta, mean, deviation: Math.sqrt((mean * (1 - mean)) / (alpha + beta + 1)) };
}

function ridge(at, { arm, row, ink }, top) {
  const { alpha, beta, mean, deviation } = posterior(at, arm);
  const from = Math.min(top / cap, Math.max(1e-9, mean - 6 * deviation));
  const to = Math.min(top / cap, 1 - 1e-9, mean + 6 * deviation);
  const x = Array.from({ length: 101 }, (_, n) => from + ((to - from) * n) / 100);
  const log = (p) => (alpha - 1) * Math.log(p) + (beta - 1) * Math.log1p(-p);
  const mode = alpha + beta > 2 ? (alpha - 1) / (alpha + beta - 2) : 0.5;
  // With a parameter under 1 the density has no top, so it is cut off one step from the edge.
  const peak = Math.min(alpha, beta) < 1
    ? Math.max(...x.slice(1, -1).map(log))
    : log(Math.min(1 - 1e-9, Math.max(1e-9, mode)));
  const floor = row + 0.4;
  const curve = x.map((p) => floor - 0.8 * Math.exp(Math.min(0, log(p) - peak)) || floor);
  return line([0, ...[from, ...x, to].map((p) => p * cap), top, 0], [floor, floor, ...curve, floor, floor, floor], ink, {
    fill: "shape", backgroundColor: faded(ink, 0.3), borderWidth: 1.5, pointHoverRadius: 0,
  });
}

const ofRates = {
  title: "Success rate",
  limit: 1,
  leastRowHeight: 20,

  /** A flat curve, or the long tail of an arm with no success, would squash click rates to the edge. */
  reach(at, rows) {
    const informed = rows.map(({ arm }) => posterior(at, arm)).filter(({ alpha, beta }) => alpha !== 1 || beta !== 1);
    if (!informed.length) return 1;
    const most = Math.max(...informed.map(({ alpha, beta }) => alpha + beta));
    return Math.max(...informed.map(({ alpha, beta, mean, deviation }) =>
      mean + (alpha > 1 || alpha + beta === most ? 3 * deviation : 0)));
  },

  datasets: (at, rows, { top }) => rows.map((row) => ridge(at, row, top)),
  figures: () => [],

  describe(at, arm) {
    const { alpha, beta, mean } = posterior(at, arm);
    return `Beta(${+alpha.toPrecision(10)}, ${+beta.toPrecision(10)}), mean ${mean.toPrecision(3)}`;
  },

  caption: () => `Each arm's Beta posterior after that round, from ${story.priors ? "its given" : "a uniform"} prior, `
    + "drawn to the same height. On the right are the successes / trials that the policy knows of.",
};

const ofAmounts = {
  ...ofRates,
  title: "Mean amount of a decision",
  limit: cap,
  reach: (at, rows) => cap * ofRates.reach(at, rows),

  describe(at, arm) {
    const { mean, deviation } = posterior(at, arm);
    return `believed ${amount(cap * mean)} ± ${amount(cap * deviation)}`;
  },

  caption: () => "What is believed of each arm's mean amount after that round, its conversion times its mean sale, "
    + "drawn to the same height. On the right are the sales / trials that the policy knows of.",
};

export const posteriors = story.cap ? ofAmounts : ofRates;
