// What did it earn? The lift where a holdout measures it, and otherwise an arm's gain over the control.

import { change, quoted } from "./format.js";
import { gainOf, toneOf } from "./gains.js";
import { measureOf } from "./measure.js";
import { armNamed } from "./state.js";

const likely = ({ low, high }) => (low === null || high === null ? "" : `, likely ${change(low)} to ${change(high)}`);

/** The tile's figure, detail and tone. `leader` is the leading arm, if one can be named. */
export function earnings(state, leader) {
  const { lift, holdout, control, finished } = state;
  const isDeciding = state.goal === "decide";
  if (lift?.relative != null && !(isDeciding && control)) return measured(state);
  if (finished || isDeciding) return control ? gained(state, finished ? armNamed(state, finished) : leader) : unmeasured(state);
  if (!holdout) return unmeasured(state);
  if (control && !armNamed(state, control).active) return ["Not measured", "There is no holdout while the control is not served."];
  return ["Too early", "The holdout needs more successes."];
}

function measured(state) {
  const { lift, control } = state;
  const { baseline, gain } = measureOf(state);
  return tile(state, lift, "lift", `${control ? "Over the control" : `Against ${baseline}`}${likely(lift)}.${gain(lift)}`);
}

function gained(state, arm) {
  if (arm?.name === state.control) return ["No change", state.finished ? "It finished on the control." : "The control leads so far."];
  const gain = arm && gainOf(state, arm);
  if (!gain) return ["Not known", "There is no gain over the control to give."];
  return tile(state, gain, "gain", `That is ${quoted(arm.name)} over the control${likely(gain)}.`);
}

/** A gain earns its `noun` only once its interval leaves out 0. */
function tile({ finished }, gain, noun, detail) {
  const tone = toneOf(gain);
  return [`${change(gain.relative)} ${tone ? noun : finished ? "unproven" : "so far"}`, detail, tone];
}

function unmeasured(state) {
  const { finished, goal, control } = state;
  if (goal === "decide") return ["Not measured", "Deciding splits the traffic evenly. Name a control under Steering to see the gain over it."];
  if (finished) return ["Not measured", "That takes a holdout with successes, before the finish."];
  return ["Not measured", `Set a holdout under Steering to compare with ${control ? "the control" : measureOf(state).baseline}.`];
}
