// Beta densities, and the stretch of values worth looking at.

const POINTS = 240;
const VAGUE = 8;
const WIDTH_IN_DEVIATIONS = 3.92; // of a 95% interval

/** A belief on 0 to `most` as a Beta on 0 to 1. The state does not have its parameters, so they are fitted. */
export function fittedBeta(belief, most) {
  const mean = belief.mean / most;
  const weight = (mean * (1 - mean)) / ((belief.high - belief.low) / most / WIDTH_IN_DEVIATIONS) ** 2 - 1;
  return { mean, alpha: mean * weight, beta: (1 - mean) * weight };
}

/** Where the mass is. An arm far vaguer than the typical one, such as a new arm, has no say. */
export function zoom(posteriors, most) {
  const width = ({ low, high }) => high - low;
  const typical = posteriors.map(width).sort((a, b) => a - b)[(posteriors.length - 1) >> 1];
  const sharp = posteriors.filter((one) => width(one) <= VAGUE * typical);
  return [
    Math.max(0, Math.min(...sharp.map((one) => one.low - 0.3 * width(one)))),
    Math.min(most, Math.max(...sharp.map((one) => one.high + 0.3 * width(one)))),
  ];
}

/** The density of a Beta stretched to `most`, within `[from, to]`. A grid of its own never misses a narrow peak. */
export function curve({ alpha, beta, mean }, range, most) {
  const [from, to] = range.map((end) => end / most);
  const reach = 7 * Math.sqrt((mean * (1 - mean)) / (alpha + beta + 1));
  const [low, high] = [Math.max(0, mean - reach), Math.min(1, mean + reach)];
  const height = (x) =>
    Math.exp((alpha - 1) * Math.log(x / mean) + (beta - 1) * Math.log1p((mean - x) / (1 - mean)));
  const area = midpoints(low, high).reduce((sum, x) => sum + height(x), 0) * (high - low) / POINTS;
  const x = low < to && from < high ? midpoints(Math.max(low, from), Math.min(high, to)) : [];
  return { x: x.map((value) => value * most), y: x.map((value) => height(value) / area / most) };
}

function midpoints(from, to) {
  return Array.from({ length: POINTS }, (_, k) => from + ((k + 0.5) * (to - from)) / POINTS);
}
