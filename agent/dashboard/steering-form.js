// The form that changes an experiment's goal, exploration and safeguards.

import { courseSettings, EVEN_POLICIES, isDeciding, showCourseFields, startCourseFields } from "./course-fields.js";
import { dialog, fromPercent, percent, showField, showForRanking } from "./dialog.js";
import { $, toast, write } from "./dom.js";
import { suggestion } from "./exploration.js";
import { listed } from "./format.js";
import { readState } from "./state.js";

const SHARES = ["min_share", "holdout"];
const NOT_FOR_DECIDING = [
  { isSet: (state) => !EVEN_POLICIES.includes(state.policy.name), words: "set the policy to auto", patch: { policy: { name: "auto" } } },
  { isSet: (state) => state.min_share, words: "clear the minimum share", patch: { min_share: 0 } },
  { isSet: (state) => state.holdout, words: "end the holdout", patch: { holdout: 0 } },
  { isSet: (state) => state.half_life_seconds, words: "clear the half-life", patch: { half_life_seconds: null } },
  { isSet: (state) => state.on_shift === "forget", words: "only warn of a shift", patch: { on_shift: "warn" } },
];

const form = $("#steer form");
const fields = form.elements;
const differ = (a, b) => JSON.stringify(a) !== JSON.stringify(b);

let opened; // the state that the form started from
let unedited; // its settings, as the form reads them

export function installSteeringForm(page) {
  form.oninput = showWhatCombines;

  dialog("steer", (_, opener) => {
    opened = page.state();
    startCourseFields(form, opened);
    fillShares(opened);
    showWhatCombines();
    unedited = settings();
    if (opened.positions) return fields.holdout.focus();
    if (!opener.closest("#offer")) return $("[name=goal]:checked", form).focus();
    fillShares(suggestion(opened));
    return fields.min_share.focus();
  }, async (_, onDoubt) => {
    // Only what was edited is sent: the rest may have been changed since, by the agent or by someone else.
    const edits = Object.entries(settings()).filter(([name, value]) => differ(value, unedited[name]));
    const patch = Object.assign(Object.fromEntries(edits), ...inTheWay().map((one) => one.patch));
    if (!edits.length) return;
    if (patch.guardrails && differ((await readState(opened.name)).guardrails, opened.guardrails)) {
      throw new Error("Someone else has changed the guardrails, so nothing was saved. Cancel, and open this again to see theirs.");
    }
    await page.change(patch, onDoubt);
    toast("The settings are saved.");
  });
}

function fillShares(values) {
  for (const name of SHARES) fields[name].value = percent(values[name]);
}

const inTheWay = () => (isDeciding(form) ? NOT_FOR_DECIDING.filter(({ isSet }) => isSet(opened)) : []);

const settings = () => ({
  ...courseSettings(form),
  ...Object.fromEntries(SHARES.map((name) => [name, isDeciding(form) ? 0 : fromPercent(fields[name])])),
});

function showWhatCombines() {
  showCourseFields(form, { hasFeatures: Boolean(opened.context), policy: opened.policy.name });
  for (const name of SHARES) showField(fields[name], !isDeciding(form));
  showForRanking(form, Boolean(opened.positions));
  fields.min_share.parentNode.hidden = Boolean(opened.positions);
  const cleared = inTheWay().map(({ words }) => words);
  write($("#cleared"), cleared.length ? `Deciding splits the traffic evenly and keeps all its evidence, so this will also ${listed(cleared)}.` : "");
  write($("#shares-hint"), sharesHint());
  $("#dormant").hidden = !opened.finished;
}

function sharesHint() {
  if (opened.positions) return "That part of the lists comes in a random order, which costs rewards and measures the lift. A new size restarts the lift.";
  return fields.control.value
    ? "A minimum share keeps some traffic on arms that seem worse, which costs rewards and buys an answer. " +
      "The holdout all gets the control: it measures the lift, and explores no other arm. A new size restarts the lift."
    : "Both send some traffic to arms that seem worse, which costs rewards and buys an answer. " +
      "The holdout is split evenly, which also measures the lift. A new size restarts the lift.";
}
