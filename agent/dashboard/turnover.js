// Arms come and go, and a new one may take an old one's name. This tells them apart.

import { quoted } from "./format.js";
import { armNamed, readState } from "./state.js";

let keys = 0;

/** The state gives an arm no id, but an arm's decisions never fall. */
export const isSameArm = (before, now) => Boolean(before && now) && now.decisions >= before.decisions;

/** Gives each arm of `state` a `key`, which is the one it had in the state `before` if it was there. */
export function keyArms(state, before) {
  const known = new Map(before?.arms.map((arm) => [arm.name, arm]));
  for (const arm of state.arms) arm.key = isSameArm(known.get(arm.name), arm) ? known.get(arm.name).key : ++keys;
}

/** The arms of the state `before` that have gone. */
export function departures(before, state) {
  const staying = new Set(state.arms.map(({ key }) => key));
  return before.arms.filter(({ key }) => !staying.has(key));
}

/** Throws if `arm` has gone. The agent would take a change to it as a new arm, or make it to its namesake. */
export async function checkStillThere(page, { key, name }) {
  const shown = page.state();
  const seen = shown.arms.find((arm) => arm.key === key);
  const now = await readState(shown.name).catch(({ message }) => {
    throw new Error(`Nothing was sent: ${message}.`);
  });
  if (page.state()?.name !== shown.name) throw new Error("Nothing was sent, since the page has left that experiment.");
  if (!isSameArm(seen, armNamed(now, name))) throw new Error(`${quoted(name)} has just expired or been removed, so nothing was changed.`);
}
