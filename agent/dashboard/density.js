// Beta densities, and the stretch of rates worth looking at.

import { hasLearnedPrior } from "./ranking.js";

const POINTS = 240;
const VAGUE = 8;
const WIDTH_IN_DEVIATIONS = 3.92; // of a 95% interval

/** The arm's belief as a Beta. A learned prior is not in the state, so then it is fitted to the mean and interval. */
export function betaOf(arm) {
  if (!hasLearnedPrior(arm)) return arm.posterior;
  const { mean, low, high } = arm.belief;
  const weight = (mean * (1 - mean)) / ((high - low) / WIDTH_IN_DEVIATIONS) ** 2 - 1;
  return { ...arm.belief, alpha: mean * weight, beta: (1 - mean) * weight };
}

/** Where the mass is. An arm far vaguer than the typical one, such as a new arm, has no say. */
export function zoom(posteriors) {
  const width = ({ low, high }) => high - low;
  const typical = posteriors.map(width).sort((a, b) => a - b)[(posteriors.length - 1) >> 1];
  const sharp = posteriors.filter((one) => width(one) <= VAGUE * typical);
  return [
    Math.max(0, Math.min(...sharp.map((one) => one.low - 0.3 * width(one)))),
    Math.min(1, Math.max(...sharp.map((one) => one.high + 0.3 * width(one)))),
  ];
}

/** The density within `[from, to]`, on a grid of its own so that a narrow peak is never missed. */
export function curve({ alpha, beta, mean }, [from, to]) {
  const reach = 7 * Math.sqrt((mean * (1 - mean)) / (alpha + beta + 1));
  const [low, high] = [Math.max(0, mean - reach), Math.min(1, mean + reach)];
  const height = (x) =>
    Math.exp((alpha - 1) * Math.log(x / mean) + (beta - 1) * Math.log((1 - x) / (1 - mean)));
  const area = midpoints(low, high).reduce((sum, x) => sum + height(x), 0) * (high - low) / POINTS;
  const x = low < to && from < high ? midpoints(Math.max(low, from), Math.min(high, to)) : [];
  return { x, y: x.map((value) => height(value) / area) };
}

function midpoints(from, to) {
  return Array.from({ length: POINTS }, (_, k) => from + ((k + 0.5) * (to - from)) / POINTS);
}
