// The part of the form for a new experiment that follows its kind of reward.

import { showField } from "./dialog.js";
import { $, write } from "./dom.js";

// By the form's choice. `reports` words the two kinds of feedback, of which `feedback` is the usual one.
const CHOICES = {
  binary: {
    feedback: "explicit",
    reports: ["Both successes and failures", "Successes only; silence is a failure"],
    fixed: "The name, the reward, the reporting and the wait cannot be changed later.",
  },
  money: {
    feedback: "successes_only",
    reports: ["Every amount, even a 0", "Sales only, as most shops do"],
    fixed: "The name, the reward, the cap, the reporting and the waits cannot be changed later.",
    cap: "Pick a total that about one buyer in a hundred passes. Larger ones count as the cap, so that one huge order cannot decide.",
    refunds: true,
  },
  score: {
    feedback: "explicit",
    reports: ["Every score, even a 0", "Some scores; silence is 0"],
    fixed: "The name, the reward, the cap, the reporting and the wait cannot be changed later.",
    cap: "Give the highest possible score, such as 1 or 100. A score under 0 counts as 0.",
  },
  ranking: {
    feedback: "successes_only",
    reports: ["A success or a failure for each arm shown", "Successes only, such as clicks"],
    fixed: "The name, the list's length, the reporting and the wait cannot be changed later.",
  },
};

/** Shows the fields that the chosen reward needs. A ranking has no choice: it counts successes. */
export function showRewardFields({ reward, feedback, cap, settle }, isRanking) {
  const choice = CHOICES[isRanking ? "ranking" : reward.value];
  showField(reward, !isRanking);
  feedback.value = choice.feedback;
  choice.reports.forEach((text, k) => write(feedback.options[k], text));
  showField(cap, choice.cap);
  showField(settle, choice.refunds);
  write($("#cap-hint"), choice.cap ?? "");
  write($("#fixed"), choice.fixed);
}

export const rewardSettings = ({ cap, settle }) => (cap.disabled ? {} : {
  reward_type: "amount",
  reward_cap: cap.valueAsNumber,
  settle_seconds: settle.disabled ? 0 : Number(settle.value),
});
