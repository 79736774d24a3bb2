export const count = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;

/** To four digits or to the cent, whichever says more. */
export const amount = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 4, maximumFractionDigits: 2, roundingPriority: "morePrecision",
}).format;

export const fixed = (value, digits) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const percent = (share) => `${fixed(100 * share, 1)}%`;

/** The rounds after `from`, up to and including `to`. */
export const roundsBetween = (from, to) =>
  (to - from === 1 ? `Round ${count(to)}` : `Rounds ${count(from + 1)} to ${count(to)}`);

export const roundAxis = (horizon) => ({ title: "Round", min: 0, max: horizon, ticks: { precision: 0 } });
