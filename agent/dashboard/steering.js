// The changes that take one click: pause, resume, pin and unpin.

import { Attempt, Conflict } from "./attempt.js";
import { showConflict } from "./change-dialog.js";
import { $, toast, write } from "./dom.js";
import { quoted } from "./format.js";
import { activeArms, armNamed, breaches } from "./state.js";
import { checkStillThere } from "./turnover.js";

const ACTIONS = {
  Pause: { doing: "Pausing", done: "Paused", patch: (name) => ({ arms: [{ name, active: false }] }) },
  Resume: { doing: "Resuming", done: "Resumed", patch: (name) => ({ arms: [{ name, active: true }] }) },
  Pin: { doing: "Pinning", done: "Pinned", patch: (name) => ({ pinned: name }) },
  Unpin: { doing: "Unpinning", done: "Unpinned", patch: () => ({ pinned: null }) },
};

/** Returns `steer(verb, arm)`, which acts on the experiment that `page` has open. */
export function steering(page) {
  let busy = false; // two changes in doubt at once could land in either order
  const progress = (message) => toast(message, { lasting: true });

  return async (verb, arm) => {
    const attempt = new Attempt(page);
    const clicked = armNamed(attempt.seen, arm);
    const question = questionFor(attempt.seen, verb, arm);
    if (busy || (question && !await confirmed($(question)))) return;
    const { doing, done, patch } = ACTIONS[verb];

    /** Resolves to the conflict that stopped it, if one did. */
    async function send() {
      busy = true;
      progress(`${doing} ${quoted(arm)}…`);
      try {
        if (patch(arm).arms) await checkStillThere(page, clicked);
        await attempt.change(patch(arm), (doubt) => progress(`${doing} ${quoted(arm)}. ${doubt}`));
        toast(`${done} ${quoted(arm)}.`);
      } catch (error) {
        if (error instanceof Conflict && page.name() === attempt.name) return error;
        toast(`That did not work. ${error.message}`);
      } finally {
        busy = false;
      }
      return null;
    }

    let conflict = await send();
    while (conflict && await goesOn(conflict, attempt.seen, verb, arm)) conflict = await send();
  };
}

function goesOn(conflict, state, verb, arm) {
  const question = questionFor(state, verb, arm);
  const isGone = verb !== "Unpin" && !armNamed(state, arm);
  toast("");
  // Unpinning ends whichever pin there is by now.
  write($("#anyway-title"), `${verb} ${quoted(verb === "Unpin" ? state.pinned ?? arm : arm)} anyway?`);
  showConflict($("#anyway"), conflict);
  write($("#anyway .notice"), question ? $(`${question} p`).textContent : "");
  write($("#anyway .primary"), `${verb} anyway`);
  $("#anyway .primary").disabled = isGone;
  return confirmed($("#anyway"));
}

/** The dialog that asks first, where a click would do more than it says. */
function questionFor(state, verb, name) {
  if (verb === "Pause") return activeArms(state).length === 1 && "#last-arm";
  if (verb !== "Resume") return null;
  const arm = armNamed(state, name);
  if (arm?.dropped_by && state.goal === "decide") return "#dropped-arm";
  return breaches(arm).length > 0 && "#harmful-arm";
}

function confirmed(box) {
  box.returnValue = "";
  box.showModal();
  // The second half of a double click may land on a dialog that the first half opened.
  for (const button of box.querySelectorAll("button")) button.onclick = ({ detail }) => detail > 1 || box.close(button.value);
  return new Promise((resolve) => {
    box.onclose = () => resolve(box.returnValue === "yes");
  });
}
