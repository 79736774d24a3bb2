// The owner's five questions, answered from an experiment's state.

import { $, element, reconcile, write } from "./dom.js";
import { showFirstCalls } from "./first-calls.js";
import { belief, change, count, duration, plural, rate, setting } from "./format.js";
import { hasEvidence, ranked, ratesDisagree } from "./ranking.js";

const WARNINGS = {
  no_failures: "No failures reported.",
  no_rewards: "No rewards reported.",
  late_rewards: "Rewards come too late.",
  not_durable: "Nothing is saved.",
  rates_disagree: "The pooled rates mislead.",
  no_key_behind_proxy: "Anyone may be able to change this.",
  store_can_evict: "Redis may drop data.",
  store_evicted: "Redis has dropped data.",
};
const FAULTS = ["no_failures", "no_rewards", "late_rewards", "store_evicted"];

const total = (state, field) => state.arms.reduce((sum, arm) => sum + arm[field], 0);
const settled = (state) => total(state, "successes") + total(state, "failures");

export function showAnswers(state) {
  write($("#name"), state.name);
  write($("#settings"), settings(state));
  showVerdict(state);
  const [best] = ranked(state);
  const informed = state.arms.some(hasEvidence);
  showTile("#leader", informed ? leader(state, best) : ["None yet", "No reward has come in."]);
  showTile("#sure", informed ? sureness(state, best) : ["No evidence", "Only the priors so far."]);
  showTile("#earned", earnings(state));
  showTile("#health", health(state));
  showWarnings($("#warnings"), state.warnings);
  $("#pinned").hidden = state.pinned === null;
  write($("#pinned span"), `“${state.pinned}” is pinned: it gets all new traffic, and the verdict waits.`);
  const unused = total(state, "decisions") === 0;
  $("#waiting").hidden = !unused;
  $("#charts").hidden = unused && !informed;
  if (unused) showFirstCalls($("#next-calls"), state.name);
}

function settings(state) {
  return [
    `Policy ${state.policy.name}`,
    state.feedback === "successes_only" && "successes only",
    `window of ${duration(state.window_seconds)}`,
    state.min_share && `minimum share ${setting(state.min_share)}`,
    state.holdout && `holdout ${setting(state.holdout)}`,
    state.half_life_seconds && `half-life ${duration(state.half_life_seconds)}`,
  ].filter(Boolean).join(" · ");
}

function showVerdict({ verdict, arms, confidence }) {
  const answers = { winner: "Yes, there is a winner", equivalent: "Yes, it is a tie" };
  const answer = answers[verdict.status];
  write($("#answer"), answer ?? "Not yet");
  write($("#sentence"), verdict.message);
  $("#caveat").hidden = Boolean(answer) || arms.length < 2 || !arms.some((arm) => hasEvidence(arm) && arm.probability_best >= confidence);
  $("#verdict").dataset.tone = answer ? "good" : "";
  $("#offer").hidden = Boolean(answer) || !verdict.needs_exploration;
}

function showTile(id, [figure, detail, tone = ""]) {
  write($(`${id} .figure`), figure);
  $(`${id} .figure`).title = figure;
  write($(`${id} .hint`), detail);
  $(id).dataset.tone = tone;
}

function leader(state, arm) {
  if (ratesDisagree(state)) return [arm.name, `Period-weighted rate ${rate(arm.period_weighted_rate)}.`];
  const { mean, low, high } = arm.posterior;
  return [arm.name, `Its rate is about ${rate(mean)}, likely between ${rate(low)} and ${rate(high)}.`];
}

function sureness(state, arm) {
  if (ratesDisagree(state)) return ["See the verdict", "P(best) pools unlike periods here.", "warn"];
  if (arm.probability_best < 0.5 / state.arms.length) {
    return ["Not at all", `Its P(best) is ${belief(arm.probability_best)}: a paused or little-tried arm could be better.`];
  }
  const lost = arm.expected_loss * 10000;
  const loss = lost < 1 ? "under\u00a01\u00a0success" : plural(lost, "success", "successes");
  return [`${belief(arm.probability_best)} to be best`, `Expected loss if you pick it now: ${loss} in 10,000 decisions.`];
}

function earnings({ lift, holdout }) {
  if (!lift && !holdout) return ["Not measured", "Set a holdout under Exploration to compare with an even split."];
  if (lift?.relative == null) return ["Too early", "The holdout needs more successes."];
  const { relative, low, high, extra_successes: extra } = lift;
  const parts = ["Against an even split"];
  if (low !== null && high !== null) parts.push(`likely ${change(low)} to ${change(high)}`);
  const gain = extra === null ? "" : ` About ${count(Math.abs(extra))} ${extra < 0 ? "fewer" : "extra"} successes.`;
  const tone = low > 0 ? "good" : high < 0 ? "warn" : "";
  const word = tone ? "lift" : "so far";
  return [`${change(relative)} ${word}`, `${parts.join(", ")}.${gain}`, tone];
}

function health(state) {
  const decisions = total(state, "decisions");
  if (!decisions) return ["No calls yet", "Waiting for the first decision."];
  const counts = `${plural(decisions, "decision")}: ${count(settled(state))}\u00a0settled, ` +
    `${count(total(state, "pending"))}\u00a0pending, ${count(total(state, "expired"))}\u00a0expired.`;
  if (state.warnings.some(({ code }) => FAULTS.includes(code))) return ["Needs a look", counts, "warn"];
  return settled(state) ? ["Yes", counts, "good"] : ["No rewards yet", counts];
}

export function showWarnings(list, warnings) {
  reconcile(list, warnings, ({ code }) => code, createWarning,
    (item, { message }) => write($("span", item), message));
}

function createWarning({ code }) {
  const title = element("b", {}, WARNINGS[code] ?? "Take care.");
  return element("li", { className: "notice warn" }, title, " ", element("span"));
}
