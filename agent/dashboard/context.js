// The cards that only an experiment with context has.

import { $ } from "./dom.js";
import { forgetExplanation, resetExplain, showExplain, suggestValues } from "./explain.js";
import { showFeatures } from "./features.js";
import { fold } from "./folding.js";
import { onSegments, rereadSegments, resetSegments, showSegments } from "./segments.js";

onSegments(suggestValues);

/** The page has left an experiment, and nothing of it may show under the next. */
export function resetContext() {
  resetSegments();
  resetExplain();
  fold($("#feature-rows"));
}

/** Arms have gone, so what was read of them must not show under their names. */
export function forgetArms(state) {
  if (state.features) rereadSegments();
  else resetSegments();
  forgetExplanation();
}

export function showContext(state, colours) {
  // With no arms there is no model, and the state has no `features`.
  $("#context").hidden = !state.features;
  if (!state.features) return;
  showFeatures(state);
  showSegments(state, colours);
  showExplain(state, colours);
}
