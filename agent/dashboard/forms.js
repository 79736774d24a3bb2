// The dialogs: what each starts with, and what it sends.

import { call, pathOf, request, storeKey } from "./api.js";
import { makeChange } from "./changes.js";
import { $, toast, write } from "./dom.js";
import { suggestion } from "./exploration.js";
import { declaredFeatures, startFeatureFields } from "./feature-fields.js";
import { plural, quoted } from "./format.js";
import { rewardSettings, showRewardFields } from "./reward-fields.js";

const SHARES = ["min_share", "holdout"];

/** `page` has the open experiment's `name()` and `state()`, and `change`, `open` and `unlock` to act on it. */
export function installForms(page) {
  dialog("create", async (fields) => {
    fields.reward.onchange = () => showRewardFields(fields);
    showRewardFields(fields);
    startFeatureFields($("#create"));
    if (fields.policy.length) return;
    const { policies } = await call("GET", "policies");
    const ready = policies.filter(({ parameters }) => !parameters.required.length);
    fields.policy.replaceChildren(...ready.map((one) => new Option(one.name, one.name, one.default, one.default)));
  }, async (fields, onDoubt) => {
    const name = fields.experiment.value.trim();
    const body = {
      name,
      arms: fields.arms.value.split("\n").map((line) => line.trim()).filter(Boolean),
      ...rewardSettings(fields),
      feedback: fields.feedback.value,
      window_seconds: Number(fields.window.value),
      policy: fields.policy.value || undefined,
      context: declaredFeatures($("#create")),
    };
    const isMade = (state) => state?.arms.map((arm) => arm.name).join("\n") === body.arms.join("\n");
    await makeChange({ method: "POST", path: "experiments", body, name, isMade }, onDoubt);
    page.open(name);
  });

  dialog("add", null, async ({ arm, payload }, onDoubt) => {
    const name = arm.value.trim();
    // The agent would take this as a change to the arm of that name.
    if (page.state().arms.some((one) => one.name === name)) throw new Error(`There is already an arm ${quoted(name)}.`);
    const json = payload.value.trim() || "null";
    try {
      JSON.parse(json);
    } catch (error) {
      throw new Error(`The payload is not JSON: ${error.message}`);
    }
    // Sent as typed, since JavaScript would round a long integer.
    await page.change({ arms: [{ name }] }, onDoubt, `{"arms": [{"name": ${JSON.stringify(name)}, "payload": ${json}}]}`);
    toast(`Added ${quoted(name)}.`);
  });

  dialog("declare", () => startFeatureFields($("#declare"), 1), async (_, onDoubt) => {
    const context = declaredFeatures($("#declare"), Object.keys(page.state().context));
    if (!context) return;
    await page.change({ context }, onDoubt);
    toast(`Added ${plural(Object.keys(context).length, "feature")}.`);
  });

  let opened; // the state that the form started from
  dialog("explore", (fields, opener) => {
    opened = page.state();
    const values = opener.closest("#offer") ? suggestion(opened) : opened;
    for (const name of SHARES) fields[name].value = percent(values[name]);
  }, async (fields, onDoubt) => {
    // Only what was edited is sent: the rest may have been changed by someone else since.
    const edited = SHARES.filter((name) => fields[name].valueAsNumber !== percent(opened[name]));
    if (!edited.length) return;
    await page.change(Object.fromEntries(edited.map((name) => [name, fields[name].valueAsNumber / 100])), onDoubt);
    toast("Exploration is set.");
  });

  dialog("delete", () => write($("#doomed"), page.name()), async ({ confirmation }, onDoubt) => {
    const name = $("#doomed").textContent;
    if (confirmation.value.trim() !== name) throw new Error("That is not its name, so nothing was deleted.");
    await makeChange({ method: "DELETE", path: pathOf(name), name, isMade: (state) => !state }, onDoubt);
    toast(`Deleted ${quoted(name)}.`);
    if (page.name() === name) page.open("");
  });

  dialog("key", null, async (fields) => {
    const key = fields.key.value.trim();
    await request("GET", "experiments?limit=1", { key }).catch((error) => {
      throw error.status === 401 ? new Error("The agent does not know that key.") : error;
    });
    storeKey(key);
    fields.key.value = "";
    page.unlock();
  });
}

const percent = (share) => Number((share * 100).toPrecision(12));

/** A refusal is shown inside the dialog, which keeps what was typed. `submit` is also given a way to report a doubt. */
function dialog(id, prepare, submit) {
  const box = $(`#${id}`);
  const form = $("form", box);
  const complain = (message) => write($(".error", box), message);
  const progress = (message) => write($(".progress", box), message);
  let busy = false;

  for (const opener of document.querySelectorAll(`[data-opens=${id}]`)) {
    opener.onclick = async () => {
      form.reset();
      complain("");
      box.showModal();
      try {
        await prepare?.(form.elements, opener);
      } catch (error) {
        complain(error.message);
      }
    };
  }
  $("footer [type=button]", box).onclick = () => box.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    complain("");
    progress("Sending…");
    try {
      await submit(form.elements, progress);
      box.close();
    } catch (error) {
      if (box.open) complain(error.message);
      else toast(`That did not work. ${error.message}`);
    } finally {
      busy = false;
      progress("");
    }
  };
}
