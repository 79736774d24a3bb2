// The agent's warnings: their titles, and which answers each puts in doubt.

import { $, element, reconcile, write } from "./dom.js";

const FAULTS = {
  no_failures: "No failures reported.",
  unreported_zeros: "No zeros reported.",
  negative_totals: "Amounts are negative.",
  all_successes: "Nearly everything succeeds.",
  no_rewards: "No rewards reported.",
  rewards_stopped: "Rewards have stopped.",
  late_rewards: "Rewards come too late.",
  batched_rewards: "Rewards come in bursts.",
  ambiguous_observes: "Rewards are taken for resends.",
  unmatched_observes: "Rewards match no decision.",
  dominant_unit: "One unit makes most calls.",
  nothing_served: "No arm can be served.",
  contexts_lost: "Some contexts were lost.",
  store_evicted: "Redis has dropped data.",
};
const TITLES = {
  ...FAULTS,
  often_capped: "Many amounts pass the cap.",
  amounts_need_key: "Amounts need a key.",
  units_in_log: "The log still has ids.",
  many_categories: "A category has too many values.",
  model_behind: "The model is behind.",
  not_durable: "Nothing is saved.",
  rates_disagree: "The pooled rates mislead.",
  rate_shifted: "A rate has shifted.",
  guardrail_blind: "The guardrails may miss a harm.",
  control_incomparable: "The control cannot be compared with.",
  rewards_after_finish: "Rewards may be going to the wrong arm.",
  seed_reads_clock: "The seed cannot repeat the arms.",
  no_key_behind_proxy: "Anyone may be able to change this.",
  store_can_evict: "Redis may drop data.",
};

const warns = (state, ...codes) => state.warnings.some(({ code }) => codes.includes(code));

export const ratesDisagree = (state) => warns(state, "rates_disagree");
export const incomparable = (state) => warns(state, "control_incomparable");
export const failuresMissing = (state) => warns(state, "no_failures", "all_successes", "unreported_zeros");

/** The titles of the warnings which say that the integration is broken. */
export const faults = (state) => state.warnings.map(({ code }) => FAULTS[code]).filter(Boolean);

export function showWarnings(list, warnings) {
  reconcile(list, warnings, ({ code }) => code, createWarning,
    (item, { message }) => write($("span", item), message));
}

function createWarning({ code }) {
  const title = element("b", {}, TITLES[code] ?? "Take care.");
  return element("li", { className: "notice warn" }, title, " ", element("span"));
}
