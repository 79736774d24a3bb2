// Which features matter.

import { featuresOf } from "./context-measure.js";
import { $, element, reconcile, write } from "./dom.js";
import { showFolded } from "./folding.js";
import { chance, NONE } from "./format.js";
import { measureOf } from "./measure.js";
import { activeArms } from "./state.js";
import { failuresMissing } from "./warnings.js";

const FOLDED = { first: 8, noun: "feature" };

/** By gain: between arms that are close, a feature can change the best one often and earn little. */
export const byWorth = (state) => featuresOf(state).sort((a, b) => b.gain - a.gain);

export function showFeatures(state) {
  const { worth, isEstimated } = measureOf(state);
  const known = isEstimated() && !failuresMissing(state) && activeArms(state).length > 1;
  const update = (row, { importance, gain }) => {
    write(row.cells[1], known ? chance(importance) : NONE);
    write(row.cells[2], known ? worth(gain) : NONE);
  };
  showFolded($("#feature-rows"), $("#more-features"), byWorth(state), FOLDED,
    (shown) => reconcile($("#feature-rows"), shown, ({ name }) => name, createRow, update));
}

function createRow({ name, type, size }) {
  const kind = element("span", { className: "hint" }, size ? `${type} of ${size}` : type);
  return element("tr", {}, element("th", { scope: "row" }, element("bdi", {}, name), " ", kind), element("td"), element("td"));
}
