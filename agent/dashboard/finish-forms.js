// Finishing on one arm, and reopening.

import { changeDialog } from "./change-dialog.js";
import { $, toast, write } from "./dom.js";
import { listed, quoted, setting } from "./format.js";
import { bestFirst, hasSuccess } from "./leaders.js";
import { activeArms, armNamed, breaches, readState } from "./state.js";
import { failuresMissing, faults } from "./warnings.js";

export function installFinishForms(page) {
  installFinish(page);
  installReopen(page);
}

function installFinish(page) {
  let opened; // the state that the form speaks of

  function offer(state, chosen) {
    opened = state;
    chosen.replaceChildren(...candidates(opened).map(({ name }) => new Option(label(opened, name), name)));
  }

  function prepare({ chosen }) {
    offer(page.state(), chosen);
    chosen.onchange = () => showAdvice(opened, chosen.value);
    showAdvice(opened, chosen.value);
  }

  function catchUp(state, { chosen }) {
    const arm = chosen.value;
    offer(state, chosen);
    chosen.value = arm; // none, if that arm is no longer active
    if (chosen.value) showAdvice(opened, arm);
    else write($("#advice"), `${quoted(arm)} is no longer active. Choose another arm.`);
  }

  async function submit({ chosen }, onDoubt, attempt) {
    // The agent acts by itself, and may have done so since the form opened.
    const [arm, before] = [chosen.value, opened];
    opened = await readState(before.name);
    if (opened.finished && opened.finished !== arm) {
      throw new Error(`It has just been finished on ${quoted(opened.finished)}, so nothing was changed. To choose another arm, reopen it.`);
    }
    showAdvice(opened, arm);
    if (!opened.finished && advice(opened, arm).text !== advice(before, arm).text) {
      throw new Error("The evidence has just changed, so nothing was sent. Read the note above, and finish again if you still want to.");
    }
    await attempt.change({ finished: arm }, onDoubt);
    toast(`Finished on ${quoted(arm)}.`);
    return $("[data-opens=reopen]");
  }

  changeDialog(page, "finish", { prepare, submit, catchUp });
}

function installReopen(page) {
  function catchUp({ pinned }) {
    write($("#still-pinned"), pinned ? `${quoted(pinned)} is pinned, so it will get all the traffic until you unpin it.` : "");
  }

  async function submit(_, onDoubt, attempt) {
    await attempt.change({ finished: null }, onDoubt);
    toast("Reopened, as a new test.");
    return $("[data-opens=finish]");
  }

  changeDialog(page, "reopen", { prepare: () => catchUp(page.state()), submit, catchUp });
}

/** The active arms, the likeliest choice first. Where nothing sets one ahead, that is the control. */
function candidates(state) {
  const arms = bestFirst(state).filter((arm) => arm.active);
  const hasLeader = state.verdict.status !== "equivalent" && !state.context && !failuresMissing(state) && activeArms(state).some(hasSuccess);
  return hasLeader ? arms : arms.toSorted((a, b) => (b.name === state.control) - (a.name === state.control));
}

function label(state, name) {
  const roles = [name === state.verdict.arm && !failuresMissing(state) && "winner", name === state.control && "control"].filter(Boolean);
  return roles.length ? `${name} (${roles.join(", ")})` : name;
}

function advice(state, name) {
  const { status, arm: winner } = state.verdict;
  const breached = breaches(armNamed(state, name)).map(quoted);
  const doubts = [
    state.context && "Every visitor will get this arm, whatever their features.",
    !state.context && status === "running" && "There is no verdict yet, so this arm is not shown to be the best.",
    status === "winner" && winner !== name && `This is not the winner: the verdict names ${quoted(winner)}.`,
    status !== "running" && faults(state).length && "A warning says that the rewards may be wrong, and the verdict with them.",
    breached.length && `This arm has breached ${listed(breached)}.`,
  ].filter(Boolean);
  if (doubts.length) return { text: doubts.join(" "), warns: true };
  const text = status === "winner" ? `This is the winner, with ${setting(state.confidence)} confidence.` : "It is a tie, so any of these will do.";
  return { text, warns: false };
}

function showAdvice(state, name) {
  const { text, warns } = advice(state, name);
  write($("#advice"), text);
  $("#advice").classList.toggle("warn", warns);
}
