// Reads an experiment's state, and answers what several parts of the page ask of it.

import { pathOf, request } from "./api.js";

const TOKENS = /"(?:[^"\\]|\\.)*"\s*:?|[[\]{},]/g;
const ARM_DEPTH = 3; // the state, its arms, one arm

export async function readState(name) {
  const askedAt = performance.now();
  return { ...await stateIn(await request("GET", pathOf(name))), askedAt };
}

/** The state gains its `etag`, and each arm `payloadText`, its payload's JSON as stored. */
export async function stateIn(response) {
  const text = await response.text();
  const state = { ...JSON.parse(text), etag: response.headers.get("ETag") };
  const payloads = payloadTexts(text);
  state.arms.forEach((arm, k) => {
    arm.payloadText = payloads[k];
    // While agents are upgraded one by one, an older one may answer, with no `belief`.
    arm.belief ??= { ...arm.posterior, probability_best: arm.probability_best, expected_loss: arm.expected_loss };
  });
  return state;
}

/** Cut from the text, since parsing would round a long number and reorder numeric keys. */
function payloadTexts(text) {
  const payloads = [];
  let depth = 0;
  let start = null;
  for (const { 0: token, index } of text.matchAll(TOKENS)) {
    if (depth === ARM_DEPTH && start === null && token === '"payload":') start = index + token.length;
    else if (depth === ARM_DEPTH && start !== null && (token === "," || token === "}")) {
      payloads.push(text.slice(start, index).trim());
      start = null;
    }
    if (token === "{" || token === "[") depth += 1;
    if (token === "}" || token === "]") depth -= 1;
  }
  return payloads;
}

// These two take a state, or a point of its history.
export const total = ({ arms }, count) => arms.reduce((sum, arm) => sum + arm[count], 0);
export const armNamed = ({ arms }, name) => arms.find((arm) => arm.name === name);

export const activeArms = (state) => state.arms.filter((arm) => arm.active);

/** The names of the guardrails that `arm` has breached. */
export const breaches = (arm) => (arm?.harms ?? []).filter((harm) => harm.breached).map((harm) => harm.name);

/** What the application is known to have reported. Under `successes_only`, a failure may be mere silence. */
export const rewards = (state, point = state) =>
  total(point, "successes") + (state.feedback === "explicit" ? total(point, "failures") : 0);
