// What the arms are compared by. All that depends on the kind of reward, or on having context, comes through here.

import { amountMeasure } from "./amount.js";
import { binaryMeasure } from "./binary.js";
import { withContext } from "./context-measure.js";

const KINDS = { binary: binaryMeasure, amount: amountMeasure };

/**
 * The measure of a state, or of an entry of the list. binary.js says what each part is for.
 * While agents are upgraded one by one, an older one may answer, with no `reward_type`.
 */
export function measureOf(state) {
  const measure = KINDS[state.reward_type ?? "binary"](state);
  return state.context ? withContext(measure, state) : withoutContext(measure);
}

const withoutContext = (measure) => ({
  ...measure,
  unranked: null,
  densityCaption: `Where each true ${measure.noun} lies`,
  order: "best first",
  firstChoice: () => ["Ask which arm to show.", {}],
});
