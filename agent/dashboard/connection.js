// Says whether what is on the screen is live, and asks for a key when reads are refused.

import { storedKey } from "./api.js";
import { $, write } from "./dom.js";

let heardAt = null;
let locked = false;

export const isLocked = () => locked;

export function unlock() {
  locked = false;
}

export function heard() {
  heardAt = new Date();
  show("Live", "good", "");
}

export function failed(error) {
  if (error.status === 401 || error.status === 403) {
    if (!locked) $("#change-key").click();
    locked = true;
    show("Locked", "locked", "This agent needs a key. Choose “Change key” to enter one.");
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
  $("#change-key").hidden = !locked && !storedKey();
}
