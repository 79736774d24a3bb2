// The owner's five questions, answered from an experiment's state.

import { $, write } from "./dom.js";
import { earnings } from "./earnings.js";
import { showFirstCalls } from "./first-calls.js";
import { belief, duration, plural, quoted, setting } from "./format.js";
import { health } from "./health.js";
import { bestFirst, hasEvidence, hasSuccess } from "./leaders.js";
import { departedDecisions } from "./list.js";
import { measureOf } from "./measure.js";
import { activeArms, rewards, total } from "./state.js";
import { showVerdict } from "./verdict.js";
import { failuresMissing, ratesDisagree, showWarnings } from "./warnings.js";

const SEE_VERDICT = ["See the verdict", "P(best) pools unlike periods here.", "warn"];
const LONG_FIGURE = 20;

export function showAnswers(state, oldRewards) {
  write($("#name"), state.name);
  write($("#settings"), settings(state));
  const [best] = bestFirst(state);
  const unranked = whyNoLeader(state);
  showVerdict(state, !unranked);
  for (const node of document.querySelectorAll("[data-needs-winner]")) node.hidden = Boolean(measureOf(state).unranked);
  write($("#leader h2"), state.finished ? "Which arm did best?" : "Which arm is winning?");
  showTile("#leader", unranked?.leader ?? leader(state, best));
  showTile("#sure", unranked?.sure ?? sureness(state, best));
  showTile("#earned", earnings(state, unranked ? null : best));
  showTile("#health", health(state, oldRewards));
  showWarnings($("#warnings"), state.warnings);
  $("#pinned").hidden = state.pinned === null || Boolean(state.finished);
  write($("#pinned span"), `${quoted(state.pinned)} is pinned: it gets all new traffic.`);
  const used = total(state, "decisions") > 0;
  $("#charts").hidden = !used && !state.arms.some(hasEvidence);
  $("#waiting").hidden = rewards(state) > 0 || Boolean(state.finished) || !state.arms.length || departedDecisions(state) > 0;
  write($("#waiting h2"), used ? "Now send the first reward" : "Send the first decision");
  if (state.arms.length) showFirstCalls($("#next-calls"), state);
}

function settings(state) {
  return [
    state.goal === "decide" ? "Goal: decide" : `Policy ${state.policy.name}`,
    ...measureOf(state).settings(),
    state.feedback === "successes_only" && "successes only",
    `window of ${duration(state.window_seconds)}`,
    !state.finished && state.min_share && `minimum share ${setting(state.min_share)}`,
    !state.finished && state.holdout && `holdout ${setting(state.holdout)}`,
    state.half_life_seconds && `half-life ${duration(state.half_life_seconds)}`,
    state.control && `control ${quoted(state.control)}`,
    state.guardrails?.length && plural(state.guardrails.length, "guardrail"),
    state.on_shift === "forget" && "recovers from shifts",
    state.log_units && "logs unit ids",
  ].filter(Boolean).join(" · ");
}

function showTile(id, [figure, detail, tone = ""]) {
  write($(`${id} .figure`), figure);
  $(`${id} .figure`).classList.toggle("long", figure.length > LONG_FIGURE);
  write($(`${id} .hint`), detail);
  $(id).dataset.tone = tone;
}

/** The two tiles about the leader, where naming one would mislead. */
function whyNoLeader(state) {
  const active = activeArms(state);
  const { noun, unreported, periodWeighted, unranked } = measureOf(state);
  if (!state.arms.length) return { leader: ["None", "There are no arms."], sure: ["Nothing to compare", "Add an arm."] };
  if (!active.length) return { leader: ["None", "Every arm is paused."], sure: ["Nothing to compare", "Resume an arm."] };
  if (unranked) return { leader: unranked.leader, sure: ["", ""] };
  if (failuresMissing(state)) return { leader: ["Cannot tell", unreported.leader], sure: ["Not at all", unreported.sure, "warn"] };
  if (state.verdict.status === "equivalent") {
    return { leader: ["None: a tie", `Their ${noun}s are within ${setting(state.margin)} of each other.`], sure: byVerdict(state) };
  }
  if (state.verdict.status === "winner") return null;
  if (ratesDisagree(state) && !periodWeighted) {
    return { leader: ["Cannot tell", `The ${noun}s pool unlike periods. See the warning below.`], sure: SEE_VERDICT };
  }
  if (active.some(hasSuccess)) return null;
  return { leader: [state.finished ? "None" : "None yet", "No active arm has had a success."], sure: ["No evidence", "Nothing tells the arms apart so far."] };
}

function leader(state, arm) {
  const { noun, format, describe, periodWeighted } = measureOf(state);
  if (!ratesDisagree(state)) return [arm.name, describe(arm)];
  if (!periodWeighted) return [arm.name, `The verdict names it. The ${noun}s below pool unlike periods.`];
  return [arm.name, `Period-weighted ${noun} ${format(periodWeighted(arm))}.`];
}

const byVerdict = (state, more = "") => [`${setting(state.confidence)} confidence`, `That is the verdict's.${more}`];

function sureness(state, arm) {
  const rivals = activeArms(state).length - 1;
  const best = arm.belief.probability_best;
  // P(best) is among the active arms, which a race has thinned out.
  if (state.verdict.status === "winner" && (state.finished || !rivals)) return byVerdict(state);
  if (state.finished) return ["Not shown", "It was finished with no verdict."];
  if (!rivals) return ["Nothing to compare", "It is the only active arm."];
  if (ratesDisagree(state)) return SEE_VERDICT;
  if (state.verdict.status === "winner" && best < state.confidence) {
    return byVerdict(state, " P(best) is lower, as it also weighs priors, imported counts and the age of the evidence.");
  }
  if (best < 0.5 / (rivals + 1)) return ["Not at all", `Its P(best) is ${belief(best)}: a little-tried arm could be better.`];
  return [`${belief(best)} to be best`, `Expected loss if you pick it now: ${measureOf(state).loss(arm)}.`];
}
