// Rewards of 0 or 1: an arm's measure is its rate of success.

import { best, SHARE, tally } from "./columns.js";
import { fittedBeta } from "./density.js";
import { count, percentTick, plural, rate } from "./format.js";
import { total } from "./state.js";

const Z = 1.96;
const TALLIES = [
  tally("Decisions", "decisions"),
  tally("Successes", "successes"),
  tally("Failures", "failures"),
  tally("Pending", "pending"),
];
const COLUMNS = [
  ...TALLIES,
  { heading: "Rate", title: "Successes over all settled trials", text: (arm) => rate(arm.rate) },
  {
    heading: "Period-weighted",
    title: "The rate with every arm weighted alike in each period, so that a moving base rate favours none",
    text: (arm) => rate(arm.period_weighted_rate),
  },
  {
    heading: "95% interval",
    title: "Where the policy believes the true rate lies",
    text: (arm) => `${rate(arm.belief.low)} – ${rate(arm.belief.high)}`,
  },
  best("rate"),
  SHARE,
];

const hasLearnedPrior = (arm) => Math.abs(arm.belief.high / arm.posterior.high - 1) > 1e-9;

function inTenThousand(perDecision) {
  const successes = perDecision * 10000;
  return `${successes < 1 ? "under\u00a01\u00a0success" : plural(successes, "success", "successes")} in 10,000 decisions`;
}

/** Wilson's lower bound. Unlike the posterior's, it owes nothing to a prior far above the rates. */
function provenRate({ successes, failures, imported }) {
  const wins = successes + (imported?.successes ?? 0);
  const trials = wins + failures + (imported?.failures ?? 0);
  if (!wins) return 0;
  return (wins + Z ** 2 / 2 - Z * Math.sqrt(wins * (1 - wins / trials) + Z ** 2 / 4)) / (trials + Z ** 2);
}

export const binaryMeasure = (state) => ({
  // Its name, its highest value, and a value as text and on an axis.
  noun: "rate",
  most: 1,
  format: rate,
  tick: percentTick,

  // The table, and a note below it. Until `isEstimated`, now or at a point of the history, the beliefs are not worth showing.
  columns: () => COLUMNS,
  note: () => "",
  isEstimated: () => true,

  // With context: the columns that only count, an arm's results in a segment, and a feature's gain.
  tallies: () => TALLIES,
  results: ({ successes }, trials) => `Rate ${rate(successes / trials)}: ${count(successes)}\u00a0of\u00a0${count(trials)}`,
  worth: (gain) => (gain > 0 ? inTenThousand(gain) : "nothing so far"),

  // For the charts: an arm's belief as a Beta on 0 to 1, and the value of an arm of the history.
  beta: (arm) => (hasLearnedPrior(arm) ? fittedBeta(arm.belief, 1) : arm.posterior),
  estimate: (arm) => arm.posterior.mean,

  // What ranks the arms, and what does so when the pooled figures mislead, if anything can.
  merit(areMany) {
    if (!areMany || state.arms.some(hasLearnedPrior)) return (arm) => arm.belief.probability_best;
    // Among many arms, some are always lucky in their first few trials, and only a learned prior allows for that.
    return (arm) => Math.min(arm.belief.low, provenRate(arm));
  },
  periodWeighted: (arm) => arm.period_weighted_rate,

  // Parts of the line of settings, and of its entry in the list.
  settings: () => [],
  summary: () => [],

  // The answers: about the leader, its expected loss, and the lift.
  describe: ({ belief: { mean, low, high } }) => `Its rate is about ${rate(mean)}, likely between ${rate(low)} and ${rate(high)}.`,
  loss: ({ belief }) => inTenThousand(belief.expected_loss),
  gain: ({ extra_successes: extra }) =>
    (extra === null ? "" : ` About ${count(Math.abs(extra))} ${extra < 0 ? "fewer" : "extra"} successes.`),

  // What to say while a warning finds that no 0 is reported, and why the page may suspect that before one does.
  unreported: {
    verdict: "No verdict can be trusted while failures go unreported.",
    leader: "With failures unreported, every arm looks perfect.",
    sure: "Rates mean nothing until failures are counted.",
  },
  suspicion() {
    const others = total(state, "failures") + (state.feedback === "explicit" ? 0 : total(state, "pending"));
    return others ? null : "Every reward so far is a success.";
  },

  // A newcomer's first observe: what to do, and the fields to send.
  firstReward: () => ["Report how it did: 1 for a success, 0 for a failure.", { reward: 1 }],
});
