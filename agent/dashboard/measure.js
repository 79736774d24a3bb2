// What the arms are compared by. All that depends on the kind of reward, on context or on ranking comes through here.

import { amountMeasure } from "./amount.js";
import { binaryMeasure } from "./binary.js";
import { withContext } from "./context-measure.js";
import { withPositions } from "./ranking-measure.js";

const KINDS = { binary: binaryMeasure, amount: amountMeasure };

/**
 * The measure of a state, or of an entry of the list. binary.js says what each part is for.
 * While agents are upgraded one by one, an older one may answer, with no `reward_type`.
 */
export function measureOf(state) {
  const measure = plain(KINDS[state.reward_type ?? "binary"](state));
  if (state.context) return withContext(measure, state);
  return state.positions ? withPositions(measure, state) : measure;
}

const plain = (measure) => ({
  ...measure,
  unranked: null,
  densityCaption: `Where each true ${measure.noun} lies`,
  shareCaption: "Share of traffic",
  order: "best first",
  baseline: "an even split",
  firstChoice: () => ["Ask which arm to show.", {}],
});
