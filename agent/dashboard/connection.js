// Says whether what is on the screen is live.

import { isLocked, lock } from "./access.js";
import { storedKey } from "./api.js";
import { $, write } from "./dom.js";

let heardAt = null;

export const isFailing = () => $("#pulse").dataset.tone === "warn";

export function heard() {
  heardAt = new Date();
  show("Live", "good", "");
}

/** The figures have left the screen, so a failure can no longer be about them. */
export function cleared() {
  heardAt = null;
  if (isFailing()) show("Offline", "warn", "Nothing to show yet. Trying again.");
}

export function failed(error) {
  if (error.status === 401 || error.status === 403) {
    show("Locked", "locked", `${lock(error)} Choose “Change key” to enter one.`);
  } else if (heardAt) {
    const since = heardAt.toLocaleTimeString();
    show("Stale", "warn", `These figures are stale, from ${since}: ${error.message}. Trying again.`);
  } else {
    show("Offline", "warn", `Nothing to show yet: ${error.message}. Trying again.`);
  }
}

function show(word, tone, notice) {
  write($("#pulse"), word);
  $("#pulse").dataset.tone = tone;
  write($("#stale"), notice);
  $("#stale").hidden = !notice;
  $("#change-key").hidden = !isLocked() && !storedKey();
}
