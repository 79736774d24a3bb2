// The table's columns that suit every kind of reward. `text(arm, compared)` gives a cell.

import { belief, chance, count, NONE } from "./format.js";

export const tally = (heading, field) => ({ heading, text: (arm) => count(arm[field]) });

export const best = (noun) => ({
  heading: "P(best)",
  title: `The probability that this has the highest ${noun} of the active arms`,
  className: "best",
  text: (arm, compared) => (compared && arm.active ? belief(arm.belief.probability_best) : NONE),
});

/** The `text` for a belief's mean and for its interval. Both are a dash until there is an estimate. */
export const beliefTexts = (format, isEstimated) => ({
  mean: ({ belief: { mean } }) => (isEstimated() ? format(mean) : NONE),
  interval: ({ belief: { low, high } }) => (isEstimated() ? `${format(low)} – ${format(high)}` : NONE),
});

export const SHARE = { heading: "Share", title: "Its probability in the next decision", text: (arm) => chance(arm.share) };
