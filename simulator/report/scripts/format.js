export const count = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;

export const fixed = (value, digits) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const percent = (share) => `${fixed(100 * share, 1)}%`;

/** The rounds after `from`, up to and including `to`. */
export const roundsBetween = (from, to) =>
  (to - from === 1 ? `Round ${count(to)}` : `Rounds ${count(from + 1)} to ${count(to)}`);

export const roundAxis = (horizon) => ({ title: "Round", min: 0, max: horizon, ticks: { precision: 0 } });
