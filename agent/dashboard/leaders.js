// Which arms lead.

import { measureOf } from "./measure.js";
import { ratesDisagree } from "./warnings.js";

export const CHARTED = 6;

export const hasEvidence = (arm) => arm.successes + arm.failures > 0 || arm.imported !== null;
export const hasSuccess = (arm) => arm.successes > 0 || arm.imported?.successes > 0;

/** Best first. A flat prior gives an arm with no success a high P(best), which is no reason to lead. */
export function bestFirst(state) {
  const measure = measureOf(state);
  // When the base rate has moved, the posterior pools unlike periods and can mislead.
  const byPeriod = ratesDisagree(state) && measure.periodWeighted;
  const merit = byPeriod ? (arm) => byPeriod(arm) ?? -1 : measure.merit(state.arms.length > CHARTED);
  const tried = (arm) => (byPeriod || measure.unranked ? 0 : hasSuccess(arm) + hasEvidence(arm));
  const named = (arm) => arm.name === state.verdict.arm;
  return state.arms.toSorted((a, b) => named(b) - named(a) || b.active - a.active ||
    tried(b) - tried(a) || merit(b) - merit(a) || b.belief.mean - a.belief.mean);
}
