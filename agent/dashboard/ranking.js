// Which arms lead, and the colour that each of them keeps while it does.

export const CHARTED = 6;
const Z = 1.96;

export const ratesDisagree = (state) => state.warnings.some(({ code }) => code === "rates_disagree");

export const hasEvidence = (arm) => arm.successes + arm.failures > 0 || arm.imported !== null;

/** Best first. A flat prior gives an untried arm a high P(best), which is no reason to lead. */
export function ranked(state) {
  const merit = meritIn(state);
  const named = (arm) => arm.name === state.verdict.arm;
  return state.arms.toSorted((a, b) =>
    named(b) - named(a) || b.active - a.active || hasEvidence(b) - hasEvidence(a) || merit(b) - merit(a));
}

function meritIn(state) {
  // When the base rate has moved, the posterior pools unlike periods and can mislead.
  if (ratesDisagree(state)) return (arm) => arm.period_weighted_rate ?? -1;
  if (state.arms.length <= CHARTED) return (arm) => arm.probability_best;
  // Among many arms, some are always lucky in their first few trials.
  return (arm) => Math.min(arm.posterior.low, provenRate(arm));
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
