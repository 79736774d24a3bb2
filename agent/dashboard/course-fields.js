// The fields for how an experiment runs itself, which two forms share: its goal, control, guardrails and answer to a shift.

import { showField } from "./dialog.js";
import { $ } from "./dom.js";
import { guardrailsOf, hasGuardrails, startGuardrailFields } from "./guardrail-fields.js";

export const EVEN_POLICIES = ["auto", "random"]; // those that the goal `decide` takes

for (const place of document.querySelectorAll("[data-fields]")) place.replaceWith($(`#${place.dataset.fields}`).content.cloneNode(true));

export const isDeciding = (form) => form.elements.goal.value === "decide";

/** `settings` is a state, or nothing for a new experiment. */
export function startCourseFields(form, { goal = "earn", arms = [], control, guardrails = [], on_shift: onShift = "warn" } = {}) {
  const fields = form.elements;
  fields.goal.value = goal;
  offerControls(form, arms.map(({ name }) => name));
  fields.control.value = control ?? "";
  startGuardrailFields(form, guardrails);
  fields.on_shift.value = onShift;
}

export function offerControls({ elements: { control } }, names) {
  const chosen = control.value;
  control.replaceChildren(new Option("None", ""), ...names.map((name) => new Option(name, name)));
  control.value = names.includes(chosen) ? chosen : "";
}

/** Turns off what the agent would refuse beside the other settings. */
export function showCourseFields(form, { hasFeatures, policy }) {
  $("[value=decide]", form).disabled = $(".guarded > button", form).disabled = hasFeatures;
  for (const note of form.querySelectorAll(".with-features")) note.hidden = !hasFeatures;
  showField(form.elements.on_shift, !hasFeatures && !isDeciding(form) && policy !== "optimal");
}

export function courseSettings(form) {
  const { goal, control, on_shift: onShift } = form.elements;
  if (hasGuardrails(form) && !control.value) throw new Error("Guardrails compare each arm with a control. Choose one, or remove them.");
  return {
    goal: goal.value,
    control: control.value || null,
    guardrails: guardrailsOf(form),
    on_shift: onShift.disabled ? "warn" : onShift.value,
  };
}
