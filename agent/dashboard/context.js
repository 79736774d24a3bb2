// The cards that only an experiment with context has.

import { $ } from "./dom.js";
import { resetExplain, showExplain, suggestValues } from "./explain.js";
import { showFeatures } from "./features.js";
import { fold } from "./folding.js";
import { onSegments, resetSegments, showSegments } from "./segments.js";

onSegments(suggestValues);

/** The page has left an experiment, and nothing of it may show under the next. */
export function resetContext() {
  resetSegments();
  resetExplain();
  fold($("#feature-rows"));
}

export function showContext(state, colours) {
  const has = Boolean(state.context);
  $("#context").hidden = !has;
  for (const node of document.querySelectorAll("[data-needs-winner]")) node.hidden = has;
  if (!has) return;
  showFeatures(state);
  showSegments(state, colours);
  showExplain(state, colours);
}
