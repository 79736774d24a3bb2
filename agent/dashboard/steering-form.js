// The form that changes an experiment's goal, exploration, safeguards and log.

import { Attempt } from "./attempt.js";
import { changeDialog } from "./change-dialog.js";
import { courseSettings, EVEN_POLICIES, isDeciding, showCourseFields, startCourseFields } from "./course-fields.js";
import { fromPercent, showField, showForRanking, toPercent } from "./dialog.js";
import { differ } from "./differences.js";
import { $, toast, write } from "./dom.js";
import { suggestion } from "./exploration.js";
import { listed } from "./format.js";
import { guardrailRows } from "./guardrail-fields.js";

const SHARES = ["min_share", "holdout"];
const PLAIN_FIELDS = ["goal", "control", "on_shift", ...SHARES];
const NOT_FOR_DECIDING = [
  { isSet: (state) => !EVEN_POLICIES.includes(state.policy.name), words: "set the policy to auto", patch: { policy: { name: "auto" } } },
  { isSet: (state) => state.min_share, words: "clear the minimum share", patch: { min_share: 0 } },
  { isSet: (state) => state.holdout, words: "end the holdout", patch: { holdout: 0 } },
  { isSet: (state) => state.half_life_seconds, words: "clear the half-life", patch: { half_life_seconds: null } },
  { isSet: (state) => state.on_shift === "forget", words: "only warn of a shift", patch: { on_shift: "warn" } },
];

const form = $("#steer form");
const fields = form.elements;

let opened; // the state that the form started from
let unedited; // its settings, as the form reads them
let untyped; // and as its fields held them

export function installSteeringForm(page) {
  form.oninput = showWhatCombines;

  function prepare(_, opener) {
    fill(page.state());
    if (opened.positions) return fields.holdout.focus();
    if (!opener.closest("#offer")) return $("[name=goal]:checked", form).focus();
    fillShares(suggestion(opened));
    return fields.min_share.focus();
  }

  async function submit(_, onDoubt, attempt) {
    // Only what was edited is sent, so going on after a conflict undoes as little as it can.
    const edits = Object.entries(settings()).filter(([name, value]) => differ(value, unedited[name]));
    const patch = Object.assign(Object.fromEntries(edits), ...inTheWay().map((one) => one.patch));
    if (!edits.length) return;
    const isSure = await isAnswered(attempt, patch, onDoubt);
    if (patch.log_units === false && !isSure && !await clearsLog(page, attempt.name, onDoubt)) {
      toast("The settings are saved, but the log may still have some unit ids. To be sure, turn them on and off again.", { lasting: true });
    } else toast("The settings are saved.");
  }

  changeDialog(page, "steer", { prepare, submit, catchUp });
}

/** Makes the change. False if it was found to be made only by reading the state. */
async function isAnswered(attempt, patch, onDoubt) {
  let isSure = true;
  await attempt.change(patch, (doubt) => {
    isSure = false;
    onDoubt(doubt);
  });
  return isSure;
}

/** `log_units` is stored before the log is cleared, which may have been cut short. Sending it again carries on. */
function clearsLog(page, name, onDoubt) {
  const state = page.state();
  return state?.name === name && !state.log_units && isAnswered(new Attempt(page), { log_units: false }, onDoubt).catch(() => false);
}

function fill(state) {
  opened = state;
  startCourseFields(form, opened);
  fillShares(opened);
  fields.log_units.checked = Boolean(opened.log_units);
  showWhatCombines();
  [unedited, untyped] = [settings(), typed()];
}

const typed = () => ({
  ...Object.fromEntries(PLAIN_FIELDS.map((name) => [name, fields[name].value])),
  guardrails: guardrailRows(form).typed,
  log_units: fields.log_units.checked,
});

/** The fields that were not edited take the newer state's values. */
function catchUp(state) {
  const [mine, was, rows] = [typed(), untyped, guardrailRows(form)];
  const isEdited = (name) => differ(mine[name], was[name]);
  fill(state);
  // A chosen control that has gone must not turn into None.
  if (isEdited("control") && ![...fields.control.options].some(({ value }) => value === mine.control)) {
    fields.control.add(new Option(`${mine.control} (removed)`, mine.control));
  }
  for (const name of PLAIN_FIELDS.filter(isEdited)) fields[name].value = mine[name];
  if (isEdited("guardrails")) rows.restore();
  if (isEdited("log_units")) fields.log_units.checked = mine.log_units;
  showWhatCombines();
}

function fillShares(values) {
  for (const name of SHARES) fields[name].value = toPercent(values[name]);
}

const inTheWay = () => (isDeciding(form) ? NOT_FOR_DECIDING.filter(({ isSet }) => isSet(opened)) : []);

const settings = () => ({
  ...courseSettings(form),
  ...Object.fromEntries(SHARES.map((name) => [name, isDeciding(form) ? 0 : fromPercent(fields[name])])),
  log_units: fields.log_units.checked,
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
  fields.log_units.disabled = opened.log_size === 0;
  $("#no-log").hidden = opened.log_size !== 0;
  $("#unlogging").hidden = !opened.log_units || fields.log_units.checked;
}

function sharesHint() {
  if (opened.positions) return "That part of the lists comes in a random order, which costs rewards and measures the lift. A new size restarts the lift.";
  return fields.control.value
    ? "A minimum share keeps some traffic on arms that seem worse, which costs rewards and buys an answer. " +
      "The holdout all gets the control: it measures the lift, and explores no other arm. A new size restarts the lift."
    : "Both send some traffic to arms that seem worse, which costs rewards and buys an answer. " +
      "The holdout is split evenly, which also measures the lift. A new size restarts the lift.";
}
