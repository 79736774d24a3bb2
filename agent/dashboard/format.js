// Numbers as people read them.

export const NONE = "–";
const threeDigits = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });
const aligned = new Intl.NumberFormat("en", {
  style: "percent", minimumSignificantDigits: 3, maximumSignificantDigits: 3,
});
const sixDigits = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 6 });
const signed = new Intl.NumberFormat("en", {
  style: "percent", maximumFractionDigits: 1, signDisplay: "exceptZero",
});

export const count = (n) => Math.round(n).toLocaleString("en");
export const plural = (n, noun, nouns = `${noun}s`) => `${count(n)}\u00a0${Math.round(n) === 1 ? noun : nouns}`;
export const setting = (share) => threeDigits.format(share);
export const percentTick = (share) => sixDigits.format(share);
export const change = (ratio) => signed.format(ratio).replace("-", "−");

/** The isolates keep a right-to-left name from reordering the sentence around it. */
export const quoted = (name) => `“\u2068${name}\u2069”`;
export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

export function rate(value) {
  if (value == null) return NONE;
  if (value === 0) return "0%";
  return value < 1e-6 ? "<0.0001%" : aligned.format(value);
}

/** Never rounds a doubt away: only an exact 0 or 1 reads as 0% or 100%. */
export function chance(value) {
  if (value === 0 || value === 1) return `${value * 100}%`;
  if (value < 0.001) return "<0.1%";
  return value > 0.999 ? ">99.9%" : `${(value * 100).toFixed(1)}%`;
}

/** A posterior is never certain, even where a float says so. */
export const belief = (value) => chance(Math.min(Math.max(value, 1e-9), 1 - 1e-9));

export function duration(seconds) {
  const units = [[86400, "day"], [3600, "hour"], [60, "minute"]];
  const [size, unit] = units.find(([size]) => seconds % size === 0) ?? [1, "second"];
  return plural(seconds / size, unit);
}
