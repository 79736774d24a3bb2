// The form for a new experiment.

import { aboutSettings } from "./about-form.js";
import { call } from "./api.js";
import { makeChange } from "./changes.js";
import { courseSettings, EVEN_POLICIES, isDeciding, offerControls, showCourseFields, startCourseFields } from "./course-fields.js";
import { dialog, showField, showForRanking } from "./dialog.js";
import { $ } from "./dom.js";
import { declaredFeatures, hasFeatures, startFeatureFields } from "./feature-fields.js";
import { hasGuardrails } from "./guardrail-fields.js";
import { rewardSettings, showRewardFields } from "./reward-fields.js";

const RANKING_POLICIES = ["auto", "thompson", "random"];

const form = $("#create form");
const fields = form.elements;
const isRanking = () => fields.serves.value === "list";
const armNames = () => fields.arms.value.split("\n").map((line) => line.trim()).filter(Boolean);

export function installCreateForm(page) {
  fields.reward.onchange = fields.serves.onchange = () => showRewardFields(fields, isRanking());
  fields.arms.oninput = () => offerControls(form, armNames());
  form.oninput = showWhatCombines;

  dialog("create", prepare, async (_, onDoubt) => {
    const name = fields.experiment.value.trim();
    const body = {
      name,
      arms: armNames(),
      ...aboutSettings(fields),
      ...rewardSettings(fields),
      feedback: fields.feedback.value,
      window_seconds: Number(fields.window.value),
      policy: fields.policy.value || undefined,
      log_units: fields.log_units.checked,
      ...(isRanking() ? { positions: fields.positions.valueAsNumber } : { context: declaredFeatures(form), ...courseSettings(form) }),
    };
    const isMade = (state) => state?.arms.map((arm) => arm.name).join("\n") === body.arms.join("\n");
    await makeChange({ method: "POST", path: "experiments", body, name, isMade }, onDoubt);
    page.open(name);
  });
}

async function prepare() {
  $("details", form).open = false;
  showRewardFields(fields, false);
  startFeatureFields(form);
  startCourseFields(form);
  showWhatCombines();
  if (fields.policy.length) return;
  const { policies } = await call("GET", "policies");
  const ready = policies.filter(({ parameters }) => !parameters.required.length);
  fields.policy.replaceChildren(...ready.map((one) => new Option(one.name, one.name, one.default, one.default)));
  showWhatCombines();
}

function showWhatCombines() {
  const { policy } = fields;
  const only = isRanking() ? RANKING_POLICIES : isDeciding(form) ? EVEN_POLICIES : null;
  for (const option of policy.options) option.disabled = only !== null && !only.includes(option.value);
  if (policy.selectedOptions[0]?.disabled) policy.value = only[0];
  showField(fields.positions, isRanking());
  showForRanking(form, isRanking());
  showCourseFields(form, { hasFeatures: hasFeatures(form), policy: policy.value });
  const comparesArms = isDeciding(form) || hasGuardrails(form) || (!fields.on_shift.disabled && fields.on_shift.value === "forget");
  $(".declared > button", form).disabled = $("#features-hint").hidden = comparesArms;
  $("#no-features").hidden = !comparesArms;
}
