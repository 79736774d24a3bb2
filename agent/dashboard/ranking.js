// Which arms lead, and the colour that each of them keeps while it does.

import { ratesDisagree } from "./warnings.js";

export const CHARTED = 6;
const Z = 1.96;

export const hasEvidence = (arm) => arm.successes + arm.failures > 0 || arm.imported !== null;
export const hasSuccess = (arm) => arm.successes > 0 || arm.imported?.successes > 0;
export const hasLearnedPrior = (arm) => Math.abs(arm.belief.high / arm.posterior.high - 1) > 1e-9;

/** Best first. A flat prior gives an arm with no success a high P(best), which is no reason to lead. */
export function ranked(state) {
  const merit = meritIn(state);
  const tried = (arm) => (ratesDisagree(state) ? 0 : hasSuccess(arm) + hasEvidence(arm));
  const named = (arm) => arm.name === state.verdict.arm;
  return state.arms.toSorted((a, b) => named(b) - named(a) || b.active - a.active ||
    tried(b) - tried(a) || merit(b) - merit(a) || b.belief.mean - a.belief.mean);
}

function meritIn(state) {
  // When the base rate has moved, the posterior pools unlike periods and can mislead.
  if (ratesDisagree(state)) return (arm) => arm.period_weighted_rate ?? -1;
  if (state.arms.length <= CHARTED || state.arms.some(hasLearnedPrior)) return (arm) => arm.belief.probability_best;
  // Among many arms, some are always lucky in their first few trials, and only a learned prior allows for that.
  return (arm) => Math.min(arm.belief.low, provenRate(arm));
}

/** Wilson's lower bound. Unlike the posterior's, it owes nothing to a prior far above the rates. */
function provenRate({ successes, failures, imported }) {
  const wins = successes + (imported?.successes ?? 0);
  const trials = wins + failures + (imported?.failures ?? 0);
  if (!wins) return 0;
  return (wins + Z ** 2 / 2 - Z * Math.sqrt(wins * (1 - wins / trials) + Z ** 2 / 4)) / (trials + Z ** 2);
}

/** The names of the arms to chart, each with the CSS variable of its colour. */
export function assignColours(state, before) {
  const arms = state.arms.length > CHARTED ? ranked(state).slice(0, CHARTED) : state.arms;
  const taken = arms.map(({ name }) => before.get(name));
  const free = Array.from({ length: CHARTED }, (_, k) => `--arm-${k}`).filter((one) => !taken.includes(one));
  return new Map(arms.map(({ name }) => [name, before.get(name) ?? free.shift()]));
}
