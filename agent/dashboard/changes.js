// Sends a change, and finds out what became of it when the answer does not say.

import { request } from "./api.js";
import { inPlainWords } from "./refusals.js";
import { armNamed, readState, stateIn } from "./state.js";

const LOOK_MS = 1500;
const LOOKS = 2; // an agent that wakes may answer a read before it applies what was waiting

/**
 * Resolves once the change is known to be made, and rejects once it is known not to be. `isMade` is given
 * the state of the experiment `name`, or null if there is none. `onDoubt` is told while that is unknown.
 * It resolves to the state that a PATCH was answered with, if it was answered.
 */
export async function makeChange({ method, path, body, etag, name, isMade }, onDoubt) {
  try {
    const response = await request(method, path, { body, etag });
    return method === "PATCH" ? await stateIn(response) : null;
  } catch (error) {
    if (error.status < 500) throw Object.assign(new Error(inPlainWords(error)), { code: error.code });
    onDoubt(`Not known yet whether that worked: ${error.message}. Checking…`);
    if (!await turnsOut(name, isMade)) throw new Error("The agent is back, and has not made that change. Try again.");
    return null;
  }
}

async function turnsOut(name, isMade) {
  for (let looks = 0; ;) {
    const state = await readState(name).catch((error) => (error.code === "unknown_experiment" ? null : error));
    if (!(state instanceof Error) && isMade(state)) return true;
    if (!(state instanceof Error) || state.code === "experiment_damaged") looks += 1;
    if (looks === LOOKS) return false;
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
  }
}

/** Whether `state` has all that `patch` sets. */
export function holds(state, { arms = [], ...settings }) {
  return has(state, settings) && arms.every((arm) => armHolds(armNamed(state, arm.name), arm));
}

function armHolds(arm, { removed, expires_at: time, ...fields }) {
  if (removed) return !arm;
  // The agent may spell the same moment in another way.
  const moment = (text) => text && Date.parse(text);
  return has(arm, fields) && (time === undefined || moment(arm.expires_at) === moment(time));
}

/** An object may have more fields than are `wanted`, but a list no more items. */
function has(found, wanted) {
  if (wanted === null || typeof wanted !== "object") return found === wanted;
  if (!found || (Array.isArray(wanted) && found.length !== wanted.length)) return false;
  return Object.entries(wanted).every(([field, value]) => has(found[field], value));
}
