// Which arms lead, and the colour that each of them keeps while it does.

export const CHARTED = 6;

export const ratesDisagree = (state) => state.warnings.some(({ code }) => code === "rates_disagree");

/** Best first. When the base rate has moved, the posterior pools unlike periods and can mislead. */
export function ranked(state) {
  const weighted = ratesDisagree(state);
  const merit = (arm) => (weighted ? arm.period_weighted_rate ?? -1 : arm.probability_best);
  const named = (arm) => arm.name === state.verdict.arm;
  return state.arms.toSorted((a, b) =>
    named(b) - named(a) || b.active - a.active || merit(b) - merit(a) || b.posterior.mean - a.posterior.mean);
}

/** The names of the arms to chart, each with the CSS variable of its colour. */
export function assignColours(state, before) {
  const arms = state.arms.length > CHARTED ? ranked(state).slice(0, CHARTED) : state.arms;
  const taken = arms.map(({ name }) => before.get(name));
  const free = Array.from({ length: CHARTED }, (_, k) => `--arm-${k}`).filter((one) => !taken.includes(one));
  return new Map(arms.map(({ name }) => [name, before.get(name) ?? free.shift()]));
}
