// An arm's expiry, in the browser's zone.

import { $, write } from "./dom.js";
import { datedMoment } from "./time-axis.js";

const MINUTE = 60000;
const twoDigits = (n) => String(n).padStart(2, "0");
const wallClock = (date) => new Date(date - date.getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);

export const expiryText = (time) => datedMoment(Date.parse(time)).replace(/:00$/, "");

/** `field` is a `datetime-local`, and `time` an arm's `expires_at`. */
export function startExpiryField(field, time) {
  field.value = time ? wallClock(new Date(time)) : "";
  write($(".zone", field.form), Intl.DateTimeFormat().resolvedOptions().timeZone);
}

/** The `expires_at` that `field` holds. Its offset is that of its own date, which summer time may change. */
export function expiryOf(field) {
  if (!field.value) return null;
  const date = new Date(field.value);
  // The agent would remove the arm at once, with no question asked.
  if (date <= Date.now()) throw new Error("That time has passed. Choose a later one.");
  const behind = date.getTimezoneOffset();
  const [hours, minutes] = [Math.floor(Math.abs(behind) / 60), Math.abs(behind) % 60];
  return `${wallClock(date)}:00${behind > 0 ? "-" : "+"}${twoDigits(hours)}:${twoDigits(minutes)}`;
}
