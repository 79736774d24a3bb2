// The changes that take one click: pause, resume, pin and unpin.

import { $, toast } from "./dom.js";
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
    const clicked = armNamed(page.state(), arm);
    const question = questionFor(page.state(), verb, arm);
    if (busy || (question && !await confirmed($(question)))) return;
    const { doing, done, patch } = ACTIONS[verb];
    busy = true;
    progress(`${doing} ${quoted(arm)}…`);
    try {
      if (patch(arm).arms) await checkStillThere(page, clicked);
      await page.change(patch(arm), (doubt) => progress(`${doing} ${quoted(arm)}. ${doubt}`));
      toast(`${done} ${quoted(arm)}.`);
    } catch (error) {
      toast(`That did not work. ${error.message}`);
    } finally {
      busy = false;
    }
  };
}

/** The dialog that asks first, where a click would do more than it says. */
function questionFor(state, verb, name) {
  if (verb === "Pause") return activeArms(state).length === 1 && "#last-arm";
  if (verb !== "Resume") return null;
  const arm = armNamed(state, name);
  if (arm.dropped_by && state.goal === "decide") return "#dropped-arm";
  return breaches(arm).length > 0 && "#harmful-arm";
}

function confirmed(box) {
  box.returnValue = "";
  box.showModal();
  for (const button of box.querySelectorAll("button")) button.onclick = () => box.close(button.value);
  return new Promise((resolve) => {
    box.onclose = () => resolve(box.returnValue === "yes");
  });
}
