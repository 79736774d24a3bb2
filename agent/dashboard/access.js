// What this tab's key allows: asks for a key when reads are refused, and marks one that can only read.

import { call, storedKey } from "./api.js";
import { $, write } from "./dom.js";

let locked = false;
let readOnly = false;

export const isLocked = () => locked;
export const isReadOnly = () => readOnly;

/** Returns the reason, in words. */
export function lock({ status, message }) {
  let reason = "";
  if (status === 403) reason = `The agent refused: ${message}.`;
  else if (storedKey()) reason = "The agent refused this tab's key. It may have been replaced.";
  write($("#key-refused"), reason);
  if (!locked) $("#change-key").click();
  locked = true;
  return reason || "This agent needs a key.";
}

export function unlock() {
  locked = false;
  write($("#key-refused"), "");
}

export async function loadRole(isLatest) {
  const role = await call("GET", "role");
  if (!isLatest()) return;
  readOnly = role.read_only;
  $("#read-only").hidden = !readOnly;
  for (const control of document.querySelectorAll("[data-changes]")) control.disabled = readOnly;
}
