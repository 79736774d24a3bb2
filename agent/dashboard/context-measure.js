// With context, each arm sees different visitors. No arm leads, and nothing made from plain counts compares them.

import { beliefTexts, SHARE } from "./columns.js";
import { fittedBeta } from "./density.js";
import { plural } from "./format.js";
import { total } from "./state.js";

const EXAMPLES = { category: () => "example", number: () => 1, vector: (size) => Array(size).fill(0) };

/** In the order declared, which `state.context` loses in JavaScript where a name is a number. */
export const featuresOf = (state) => state.features.map((feature) => ({ ...feature, size: state.context[feature.name].size }));

/** The model's mean can lie at 0 or at the most, where no Beta has one. */
function offTheEdges({ mean, low, high }, most) {
  const room = (high - low) / 4;
  return { mean: Math.min(Math.max(mean, room), most - room), low, high };
}

/** What context changes in the `measure` of a kind of reward. binary.js says what each part is for. */
export function withContext(measure, state) {
  const { noun, most, format } = measure;
  const isEstimated = () => total(state, "successes") > 0;
  const believed = beliefTexts(format, isEstimated);
  const features = () => plural(Object.keys(state.context).length, "feature");

  return {
    ...measure,
    // In place of the answers that look for a winner.
    unranked: {
      answer: "Keep it running",
      sentence: "With features, an arm is chosen for each visitor, so there is no winner to switch to.",
      leader: ["No one arm", `The best arm can differ by visitor. See below who ${state.finished ? "got" : "gets"} which.`],
    },

    columns: () => [
      { ...SHARE, title: "Its mean probability for recent visitors" },
      { heading: "If shown to all", title: `The ${noun} that the model expects if every visitor got this arm`, text: believed.mean },
      { heading: "95% interval", title: `Where the model believes that ${noun} lies`, text: believed.interval },
      ...measure.tallies(),
    ],
    note: () => "Each arm sees different visitors, so its counts do not compare it with the others. " +
      `“If shown to all” estimates its ${noun} over everyone; an arm that is low there may still be the best for some.`,
    isEstimated,

    densityCaption: `Each arm's ${noun}, if it were shown to all`,
    beta: (arm) => fittedBeta(offTheEdges(arm.belief, most), most),
    estimate: null, // the history has only plain counts

    order: "most served first",
    merit: () => (arm) => arm.decisions,
    periodWeighted: null,

    settings: () => [features(), ...measure.settings()],
    summary: () => [features(), ...measure.summary()],

    firstChoice: () => [
      "Ask which arm to show, with what you know of the visitor. Any feature can be left out.",
      { context: Object.fromEntries(featuresOf(state).map(({ name, type, size }) => [name, EXAMPLES[type](size)])) },
    ],
  };
}
