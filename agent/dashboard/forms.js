// Sets up the dialogs, but for those of arm-forms.js. The short ones are here: what each starts with, and what it sends.

import { installAboutForm } from "./about-form.js";
import { request, storeKey } from "./api.js";
import { changeDialog } from "./change-dialog.js";
import { installCreateForm } from "./create-form.js";
import { dialog } from "./dialog.js";
import { $, toast, write } from "./dom.js";
import { declaredFeatures, startFeatureFields } from "./feature-fields.js";
import { installFinishForms } from "./finish-forms.js";
import { plural, quoted } from "./format.js";
import { installSteeringForm } from "./steering-form.js";

/** `page` has the open experiment's `name()` and `state()`, and the ways to bring the page up to date. */
export function installForms(page) {
  installCreateForm(page);
  installAboutForm(page);
  installSteeringForm(page);
  installFinishForms(page);

  changeDialog(page, "declare", {
    prepare: () => startFeatureFields($("#declare"), 1),
    async submit(_, onDoubt, attempt) {
      const context = declaredFeatures($("#declare"), Object.keys(page.state().context));
      if (!context) return;
      await attempt.change({ context }, onDoubt);
      toast(`Added ${plural(Object.keys(context).length, "feature")}.`);
    },
  });

  changeDialog(page, "delete", {
    prepare: () => write($("#doomed"), page.name()),
    async submit({ confirmation }, onDoubt, attempt) {
      const { name } = attempt;
      if (confirmation.value.trim() !== name) throw new Error("That is not its name, so nothing was deleted.");
      await attempt.delete(onDoubt);
      toast(`Deleted ${quoted(name)}.`);
      if (page.name() === name) page.open("");
    },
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
