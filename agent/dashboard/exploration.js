// When more exploration would bring the verdict sooner, and how much to suggest.

import { activeArms } from "./state.js";

const HOLDOUT = 0.1;
// As parts of an even share. The suggestion lifts every arm above STARVED, so it is never made twice.
const FLOOR = 0.4;
const STARVED = 0.3;

/** The verdict waits on the arm that is served least, whatever the settings are. */
export function wouldHelp(state) {
  const active = activeArms(state);
  const warming = state.warm_start && active.some((arm) => !arm.decisions);
  const isOpen = state.verdict.status === "running" && state.pinned === null && !state.finished;
  // No minimum share reaches the part that is held out for a control.
  const shared = active.some(({ name }) => name === state.control) ? 1 - state.holdout : 1;
  return isOpen && state.goal !== "decide" && !warming && active.some((arm) => arm.share < (shared * STARVED) / active.length);
}

/** A holdout that exists is left alone, since a new size restarts the lift. One that serves a control would not help. */
export const suggestion = (state) => ({
  min_share: Number((FLOOR / activeArms(state).length).toPrecision(2)),
  holdout: state.holdout || (state.control ? 0 : HOLDOUT),
});
