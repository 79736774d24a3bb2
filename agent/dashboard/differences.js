// What has changed in an experiment's settings between two states, in words.

import { expiryText } from "./expiry.js";
import { count, duration, listed, percentTick, quoted } from "./format.js";
import { armNamed } from "./state.js";
import { isSameArm } from "./turnover.js";

const NAMED = 5;
const NOT_SETTINGS = ["arms", "created_at", "verdict", "lift", "warnings", "features", "exposure", "exposure_intervals", "etag", "askedAt"];

export const differ = (a, b) => JSON.stringify(a) !== JSON.stringify(b);

const names = (all) => listed([...all.slice(0, NAMED).map(quoted), ...(all.length > NAMED ? [`${count(all.length - NAMED)} more`] : [])]);
const policy = ({ name, ...parameters }) => [name, ...Object.entries(parameters).map((pair) => pair.join(" "))].join(", ");
const guardrail = ({ name, cap, tolerance }) => `${quoted(name)} (cap ${cap}, tolerance ${percentTick(tolerance)})`;

// A setting that is not here goes by its name in the API.
const SETTINGS = {
  policy: ["Policy", policy],
  tags: ["Tags", (tags) => listed(tags.map(quoted))],
  goal: ["Goal"],
  min_share: ["Minimum share", percentTick],
  holdout: ["Holdout", percentTick],
  pinned: ["Pinned arm", quoted],
  finished: ["Finished on", quoted],
  control: ["Control", quoted],
  guardrails: ["Guardrails", (all) => listed(all.map(guardrail))],
  on_shift: ["On a shift"],
  half_life_seconds: ["Half-life", duration],
  log_units: ["Unit ids in the log", (isOn) => (isOn ? "on" : "off")],
  context: ["Features", (features) => listed(Object.keys(features).map(quoted))],
};

/** `lines` say it all. `turnover` names the arms that came or went, and `isOnlyTurnover` is true if that is all. */
export function differences(before, now) {
  if (before.created_at !== now.created_at) return { lines: ["It was deleted, and this is a new one of the same name."], turnover: [] };
  const stays = ({ name }) => isSameArm(armNamed(before, name), armNamed(now, name));
  const [gone, come] = [before, now].map(({ arms }) => arms.filter((arm) => !stays(arm)).map(({ name }) => name));
  const others = [...settingLines(before, now), ...armLines(before, now.arms.filter(stays))];
  const lines = [...others, gone.length && `Removed or expired: ${names(gone)}.`, come.length && `Added: ${names(come)}.`].filter(Boolean);
  return { lines, turnover: [...gone, ...come], isOnlyTurnover: !others.length };
}

function settingLines(before, now) {
  return Object.keys(now).filter((name) => !NOT_SETTINGS.includes(name) && differ(before[name], now[name])).map((name) => {
    if (name === "description") return now.description ? `The description is now ${quoted(now.description)}.` : "The description was removed.";
    const [label, format = String] = SETTINGS[name] ?? [name];
    const words = (value) => (value != null && format(value)) || "none";
    return `${label}: was ${words(before[name])}, now ${words(now[name])}.`;
  });
}

function armLines(before, arms) {
  const groups = new Map();
  for (const arm of arms) {
    for (const label of armChanges(armNamed(before, arm.name), arm)) groups.set(label, [...groups.get(label) ?? [], arm.name]);
  }
  const lines = [...groups].map(([label, all]) => `${label}: ${names(all)}.`);
  return lines.length > 2 * NAMED ? [...lines.slice(0, NAMED), `And ${count(lines.length - NAMED)} more changes to arms.`] : lines;
}

const armChanges = (was, arm) => [
  arm.active !== was.active && (arm.active ? "Resumed" : arm.dropped_by ? "Dropped from the race" : "Paused"),
  arm.expires_at !== was.expires_at && (arm.expires_at ? `Set to expire ${expiryText(arm.expires_at)}` : "No longer expiring"),
  arm.payloadText !== was.payloadText && "New payload",
  differ(arm.prior, was.prior) && "New prior",
  differ(arm.imported, was.imported) && "New imported counts",
].filter(Boolean);
