// The dialogs: what each starts with, and what it sends.

import { call, pathOf, request, storeKey } from "./api.js";
import { $, toast, write } from "./dom.js";

const SUGGESTED_HOLDOUT = 0.1;
const SUGGESTED_FLOOR = 0.4; // of all traffic, shared among the arms

/** `page` has the open experiment's `name()` and `state()`, and `change`, `open` and `unlock` to act on it. */
export function installForms(page) {
  dialog("create", async ({ policy }) => {
    if (policy.length) return;
    const { policies } = await call("GET", "policies");
    const ready = policies.filter(({ parameters }) => !parameters.required.length);
    policy.replaceChildren(...ready.map((one) => new Option(one.name, one.name, one.default, one.default)));
  }, async (fields) => {
    const { name } = await call("POST", "experiments", {
      name: fields.experiment.value.trim(),
      arms: fields.arms.value.split("\n").map((line) => line.trim()).filter(Boolean),
      feedback: fields.feedback.value,
      window_seconds: Number(fields.window.value),
      policy: fields.policy.value || undefined,
    });
    page.open(name);
  });

  dialog("add", null, async ({ arm, payload }) => {
    const name = arm.value.trim();
    // The agent would take this as a change to the arm of that name.
    if (page.state().arms.some((one) => one.name === name)) throw new Error(`There is already an arm “${name}”.`);
    const json = payload.value.trim() || "null";
    try {
      JSON.parse(json);
    } catch (error) {
      throw new Error(`The payload is not JSON: ${error.message}`);
    }
    // Sent as typed, since JavaScript would round a long integer.
    await page.change(`{"arms": [{"name": ${JSON.stringify(name)}, "payload": ${json}}]}`);
    toast(`Added “${name}”.`);
  });

  dialog("explore", (fields, opener) => {
    const { arms, min_share: floor, holdout } = page.state();
    const offered = opener.closest("#offer");
    const active = Math.max(2, arms.filter((arm) => arm.active).length);
    fields.min_share.value = offered ? percent(SUGGESTED_FLOOR / active, 2) : percent(floor);
    fields.holdout.value = percent(offered ? SUGGESTED_HOLDOUT : holdout);
  }, async (fields) => {
    // Only what was edited is sent: a holdout that differs by a rounding would restart the lift.
    const edited = ["min_share", "holdout"].filter((name) => fields[name].valueAsNumber !== percent(page.state()[name]));
    await page.change(Object.fromEntries(edited.map((name) => [name, fields[name].valueAsNumber / 100])));
    toast("Exploration is set.");
  });

  dialog("delete", () => write($("#doomed"), page.name()), async ({ confirmation }) => {
    const name = $("#doomed").textContent;
    if (confirmation.value.trim() !== name) throw new Error("That is not its name, so nothing was deleted.");
    await request("DELETE", pathOf(name));
    toast(`Deleted “${name}”.`);
    page.open("");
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

const percent = (share, digits = 12) => Number((share * 100).toPrecision(digits));

/** A refusal is shown inside the dialog, which keeps what was typed. */
function dialog(id, prepare, submit) {
  const box = $(`#${id}`);
  const form = $("form", box);
  const complain = (message) => write($(".error", box), message);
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
  $("[type=button]", box).onclick = () => box.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await submit(form.elements);
      box.close();
    } catch (error) {
      complain(error.message);
    } finally {
      busy = false;
    }
  };
}
