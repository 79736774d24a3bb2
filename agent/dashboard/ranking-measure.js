// In a ranking, an arm's counts depend on where it stood. Only its belief, which is its rate at the top, compares it.

import { beliefTexts, best, SHARE } from "./columns.js";
import { activeArms } from "./state.js";

/** What ranked lists change in the `measure` of binary rewards. binary.js says what each part is for. */
export function withPositions(measure, state) {
  const { format } = measure;
  const isEstimated = () => state.arms.some((arm) => arm.successes || arm.imported?.successes || arm.prior);
  const believed = beliefTexts(format, isEstimated);
  const examples = () => activeArms(state).slice(0, 2).map(({ name }) => name);
  const lists = () => [`lists\u00a0of\u00a0${state.positions}`];

  return {
    ...measure,
    unranked: {
      answer: "Keep it running",
      sentence: "Each visitor gets a list of arms, so there is no winner to switch to.",
      leader: ["No one arm", "Each list has several. See the present ranking below."],
    },

    columns: () => [
      {
        heading: "Rate at the top",
        title: "The rate that the policy expects of it at position 1",
        className: "lead",
        text: believed.mean,
      },
      { heading: "95% interval", title: "Where the policy believes that rate lies", text: believed.interval },
      best("rate at the top"),
      { ...SHARE, heading: "Comes first", title: "Its probability of position 1 in the next list" },
      ...measure.tallies(),
    ],
    note: () => "A decision is one place in one list. Some places are seen more than others, so an arm's counts do not compare it with the rest. " +
      "“Rate at the top” allows for that.",
    isEstimated,

    densityCaption: "Each arm's rate at the top of the list",
    shareCaption: "Share of all places in the lists",
    estimate: null, // the history ignores positions

    merit: () => (arm) => arm.belief.mean,
    periodWeighted: null,
    baseline: "a random order",

    settings: lists,
    summary: lists,

    // The arm to report must be in the list, which only `eligible` can promise.
    firstChoice: () => [
      "Ask for a list, best first. Leave out “eligible” to rank all the arms.",
      { eligible: examples() },
      "rank",
    ],
    firstReward: () => [
      `Report how one of its arms did: 1 for a success${state.feedback === "explicit" ? ", 0 for a failure" : ""}.`,
      { arm: examples()[0], reward: 1 },
    ],
  };
}
