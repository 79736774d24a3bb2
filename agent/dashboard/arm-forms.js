// Adding an arm, removing one, and setting when one expires.

import { changeDialog } from "./change-dialog.js";
import { $, toast, write } from "./dom.js";
import { expiryOf, expiryText, startExpiryField } from "./expiry.js";
import { plural, quoted } from "./format.js";
import { activeArms, armNamed } from "./state.js";
import { checkStillThere } from "./turnover.js";

/** Returns `remove(arm)` and `expire(arm)`, which open the forms for one arm. */
export function installArmForms(page) {
  installAdd(page);
  return { remove: installRemove(page), expire: installExpire(page) };
}

function installAdd(page) {
  function catchUp({ goal }) {
    $("#restarts").hidden = goal !== "decide";
  }

  function prepare({ expiry }) {
    catchUp(page.state());
    startExpiryField(expiry, null);
  }

  async function submit({ arm, payload, expiry }, onDoubt, attempt) {
    const name = arm.value.trim();
    // The agent would take this as a change to the arm of that name.
    if (armNamed(page.state(), name)) throw new Error(`There is already an arm ${quoted(name)}.`);
    const json = payload.value.trim() || "null";
    try {
      JSON.parse(json);
    } catch (error) {
      throw new Error(`The payload is not JSON: ${error.message}`);
    }
    const expires = expiry.value ? `, "expires_at": "${expiryOf(expiry)}"` : "";
    // Sent as typed, since JavaScript would round a long integer.
    await attempt.change({ arms: [{ name }] }, onDoubt, `{"arms": [{"name": ${JSON.stringify(name)}, "payload": ${json}${expires}}]}`);
    toast(`Added ${quoted(name)}.`);
  }

  changeDialog(page, "add", { prepare, submit, catchUp });
}

function installRemove(page) {
  let arm;

  function catchUp(state) {
    const obstacle = whyItStays(state, arm.name);
    const isLast = armNamed(state, arm.name)?.active && activeArms(state).length === 1;
    write($("#remove .notice"), obstacle || (isLast ? "It is the last active arm, so nothing will be served until you add or resume one." : ""));
    $("#remove .primary").disabled = Boolean(obstacle);
  }

  function prepare(_, chosen) {
    arm = chosen;
    write($("#remove-title"), `Remove ${quoted(arm.name)}?`);
    write($("#lost"), plural(arm.decisions, "decision"));
    catchUp(page.state());
  }

  async function submit(_, onDoubt, attempt) {
    const { name } = arm;
    await checkStillThere(page, arm);
    await attempt.change({ arms: [{ name, removed: true }] }, onDoubt);
    toast(`Removed ${quoted(name)}.`);
    return $("#arms h2");
  }

  return changeDialog(page, "remove", { prepare, submit, catchUp });
}

function whyItStays({ control, finished, pinned }, name) {
  if (name === finished) return "Everyone gets this arm. Reopen the experiment first.";
  if (name === control) return "It is the control. Choose another, or none, under Steering first.";
  return name === pinned ? `It is pinned. ${finished ? "Reopen the experiment and unpin" : "Unpin"} it first.` : "";
}

function installExpire(page) {
  const form = $("#expire form");
  let arm;
  let unedited;
  $("#never").onclick = () => {
    form.elements.expiry.value = "";
    form.requestSubmit();
  };

  function catchUp(state, { expiry }) {
    write($(".notice", form), expiryNotice(state, arm.name));
    expiry.disabled = $(".primary", form).disabled = arm.name === state.control;
  }

  function prepare(fields, chosen) {
    arm = chosen;
    startExpiryField(fields.expiry, arm.expires_at);
    unedited = fields.expiry.value;
    write($("#expire-title"), `When should ${quoted(arm.name)} expire?`);
    $("#never").hidden = !arm.expires_at;
    catchUp(page.state(), fields);
  }

  async function submit({ expiry }, onDoubt, attempt) {
    if (expiry.value === unedited) return; // the field has no seconds, so saving it would move the time
    const [{ name }, time] = [arm, expiryOf(expiry)];
    await checkStillThere(page, arm);
    await attempt.change({ arms: [{ name, expires_at: time }] }, onDoubt);
    toast(time ? `${quoted(name)} expires ${expiryText(time)}.` : `${quoted(name)} no longer expires.`);
  }

  return changeDialog(page, "expire", { prepare, submit, catchUp });
}

function expiryNotice({ control, finished, pinned }, name) {
  if (name === control) return "The control cannot expire. Choose another, or none, under Steering first.";
  if (name === finished) return "Everyone gets this arm. Its expiry will reopen the experiment.";
  return name === pinned ? "It is pinned. Its expiry will end the pin." : "";
}
