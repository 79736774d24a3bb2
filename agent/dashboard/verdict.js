// Can I stop? The verdict, how a race stands, or what became of a finished experiment.

import { $, write } from "./dom.js";
import { wouldHelp } from "./exploration.js";
import { count, plural, quoted } from "./format.js";
import { hasEvidence } from "./leaders.js";
import { measureOf } from "./measure.js";
import { activeArms } from "./state.js";
import { failuresMissing, faults } from "./warnings.js";

const ANSWERS = { winner: "Yes, there is a winner", equivalent: "Yes, it is a tie" };
const ESTIMATE = / If the arms are as they seem, [^.]*\./; // it has a place of its own

/** `compared` is whether a leader can be named. */
export function showVerdict(state, compared) {
  const { finished } = state;
  const reached = ANSWERS[state.verdict.status];
  const broken = faults(state).length > 0;
  const tempting = compared && activeArms(state).length > 1 &&
    state.arms.some((arm) => hasEvidence(arm) && arm.belief.probability_best >= state.confidence);
  const { unranked, unreported } = measureOf(state);
  const withheld = reached && failuresMissing(state);
  const answer = reached && broken ? "Check the rewards first" : reached ?? unranked?.answer ?? "Not yet";
  const sentence = finished ? atTheFinish(state) : unranked?.sentence ?? state.verdict.message.replace(ESTIMATE, "");
  write($("#answer"), finished ? "It is finished" : answer);
  write($("#served"), finished ? `Everyone gets ${quoted(finished)}, and new decisions are not counted.` : "");
  write($("#sentence"), withheld ? unreported.verdict : sentence);
  $("#doubt").hidden = !reached || !broken || withheld;
  $("#caveat").hidden = Boolean(reached || finished) || !tempting;
  $("#verdict").dataset.tone = reached && broken ? "warn" : finished ? "finished" : reached ? "good" : "";
  $("#offer").hidden = broken || !compared || !wouldHelp(state);
  showRace(state);
}

/** An open verdict's message is left out, since its advice is for a test that goes on. */
function atTheFinish({ finished, context, verdict: { status, arm, message } }) {
  if (context) return "Features no longer choose the arm.";
  if (status === "running") return "There was no verdict, so that arm is not shown to be the best.";
  return status === "winner" && arm !== finished ? `That is not the winner: ${message}` : message;
}

function showRace(state) {
  const left = activeArms(state).length;
  $("#race").hidden = state.goal !== "decide" || Boolean(state.finished || state.pinned) || left < 2;
  const needed = state.verdict.decisions_needed;
  const all = state.arms.length;
  write($("#race b"), needed ? `About ${plural(needed, "more decision")}` : "No estimate yet");
  write($("#race p"), `${needed ? "A rough guess, if the arms are as they seem. " : ""}` +
    `${left < all ? `${count(left)} of ` : ""}${plural(all, "arm")} are in the race, and it will finish by itself.`);
}
