// Amounts as people read them. They may be money of any currency or scores, so they have no unit.

import { NONE } from "./format.js";

const [TINY, LARGE, HUGE] = [1e-5, 1e6, 1e15];
const LONGEST_TOTAL = 1e12;
const [LEAST_DIGITS, MOST_DIGITS] = [3, 6];

function written(value, options) {
  const size = Math.abs(value);
  const notation = (size && size < TINY) || size >= HUGE ? "scientific" : size >= LARGE ? "compact" : "standard";
  return value.toLocaleString("en", { notation, ...options }).replace("E", "e").replaceAll("-", "−");
}

/** To `digits` significant digits, but a whole part that is written out is never rounded. */
export function amount(value, digits = LEAST_DIGITS) {
  if (value == null) return NONE;
  if (value === 0) return "0";
  const isLong = Math.abs(value) >= 10 ** digits && Math.abs(value) < LARGE;
  return written(value, isLong ? { maximumFractionDigits: 0 } : { minimumSignificantDigits: digits, maximumSignificantDigits: digits });
}

/** As many digits as it takes to tell the ends of each interval apart. */
export function digitsFor(beliefs) {
  const needed = beliefs.map(({ low, high }) => Math.floor(Math.log10(high)) - Math.floor(Math.log10(high - low)) + 1);
  return Math.min(MOST_DIGITS, Math.max(LEAST_DIGITS, ...needed.filter(Number.isFinite)));
}

/** With no padding: for a setting or an axis. */
export const plainAmount = (value) => written(value, { maximumSignificantDigits: 9 });

/** To the cent, so that it can be checked against the books. */
export function sum(value) {
  const size = Math.abs(value);
  if (size < 1 || size >= LONGEST_TOTAL) return written(value, { maximumSignificantDigits: 4 });
  const decimals = Number.isInteger(value) ? 0 : 2;
  return written(value, { notation: "standard", minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}
