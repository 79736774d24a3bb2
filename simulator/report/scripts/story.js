// What the page was given, as document.py wrote it, and what the reader has chosen.

export const $ = (id) => document.getElementById(id);

export const story = JSON.parse($("story").textContent);
export const { rounds, policies } = story;
// A bare number beside an axis would read as a value.
export const arms = story.arms.map((name, arm) => (name === String(arm) ? `arm ${name}` : name));
export const last = rounds.length - 1;
export const bestFirst = policies.toSorted((a, b) => a.final - b.final);

export const state = { policy: bestFirst[0], band: "error", view: "posteriors" };

/** Whether the single run has the arm by that checkpoint. */
export const present = (at, arm) => story.means[at][arm] !== null;

export const sum = (values) => values.reduce((a, b) => a + b, 0);
/** The arms from the highest of `amounts` to the lowest. */
export const byAmount = (amounts) => [...arms.keys()].sort((a, b) => amounts[b] - amounts[a]);
