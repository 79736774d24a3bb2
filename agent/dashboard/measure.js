// What the arms are compared by. All that depends on the kind of reward comes through here.

import { amountMeasure } from "./amount.js";
import { binaryMeasure } from "./binary.js";

const KINDS = { binary: binaryMeasure, amount: amountMeasure };

/**
 * The measure of a state, or of an entry of the list. binary.js says what each part is for.
 * While agents are upgraded one by one, an older one may answer, with no `reward_type`.
 */
export const measureOf = (state) => KINDS[state.reward_type ?? "binary"](state);
