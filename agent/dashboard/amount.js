// Rewards that are amounts: an arm's measure is its average per decision, such as revenue per visitor or a mean score.

import { amount, digitsFor, plainAmount, sum } from "./amount-format.js";
import { beliefTexts, best, SHARE, tally } from "./columns.js";
import { fittedBeta } from "./density.js";
import { count, duration, plural, rate } from "./format.js";
import { total } from "./state.js";

const NEARLY_ALWAYS = 0.99;
const NEGLIGIBLE = 1e-4; // of the leader's average
const EXAMPLE = 19.99;

const perSuccess = (arm) => (arm.successes ? arm.amount.counted / arm.successes : null);

/** A `difference` in an `average`. */
function perDecision(difference, average) {
  const least = 10 ** Math.ceil(Math.log10(NEGLIGIBLE * average));
  return `${difference < least ? `under\u00a0${plainAmount(least)}` : amount(difference)} per decision`;
}

const CONVERSION = [
  { heading: "Conversion", title: "The share of its settled decisions with a total above 0", text: (arm) => rate(arm.rate) },
  {
    heading: "Per success",
    title: "The order value: the average of its totals above 0, each held to the cap",
    text: (arm) => amount(perSuccess(arm)),
  },
];
const TOTALS = [
  { heading: "Total", title: "All that was reported, less refunds, with no cap", text: (arm) => sum(arm.amount.total) },
  { heading: "Capped", title: "Decisions over the cap, which count as the cap", text: (arm) => count(arm.amount.capped) },
];

/** binary.js says what each part is for. */
export function amountMeasure(state) {
  const cap = state.reward_cap;
  let digits;
  const format = (value) => amount(value, digits ??= digitsFor(state.arms.map((arm) => arm.belief)));
  // Until some amount is above 0, a belief is only a guess from the cap.
  const isEstimated = (point = state) => total(point, "successes") > 0;
  // Scores that are never 0 have no conversion to speak of.
  const hasZeros = () => state.arms.some((arm) => (arm.rate ?? 1) < NEARLY_ALWAYS);
  const tallies = () => [
    ...TOTALS,
    tally("Decisions", "decisions"),
    ...(hasZeros() ? [tally("Successes", "successes")] : []),
    tally("Pending", "pending"),
  ];

  return {
    noun: "average",
    most: cap,
    format,
    tick: plainAmount,

    columns() {
      const believed = beliefTexts(format, isEstimated);
      return [
        {
          heading: "Per decision",
          title: "Revenue per visitor, or the mean score, as the policy estimates it from all the arms",
          className: "lead",
          text: believed.mean,
        },
        {
          heading: "95% interval",
          title: "Where the policy believes the true average lies",
          text: believed.interval,
        },
        best("average"),
        ...(hasZeros() ? CONVERSION : []),
        ...tallies(),
        SHARE,
      ];
    },
    note: () => [
      "“Per decision” is the revenue per visitor, or the mean score. It is an estimate, which leans on the other arms while data is thin.",
      hasZeros() && "A success is a total above 0, so “per success” is the order value.",
      `A decision counts for 0 to ${plainAmount(cap)}; only “total” has no such limits.`,
    ].filter(Boolean).join(" "),
    isEstimated,

    tallies,
    results: ({ counted }, trials) => `Average ${amount(counted / trials)} over ${plural(trials, "decision")}`,
    worth: (gain) => (gain > 0 ? perDecision(gain, Math.max(gain, ...state.arms.map((arm) => arm.belief.mean))) : "nothing so far"),

    beta: (arm) => fittedBeta(arm.belief, cap),
    estimate: (arm) => arm.belief.mean,

    // The belief allows for luck. P(best) would put a barely tried arm ahead of one that surely earns more.
    merit: () => (arm) => arm.belief.mean,
    periodWeighted: null, // the state's is of conversion

    settings: () => [
      `amounts capped at ${plainAmount(cap)}`,
      state.settle_seconds && `verdict waits ${duration(state.settle_seconds)} for refunds`,
    ],
    summary: () => [`total\u00a0${sum(state.arms.reduce((all, arm) => all + arm.amount.total, 0))}`],

    describe(arm) {
      const { mean, low, high } = arm.belief;
      return [
        `It averages about ${format(mean)} per decision, likely between ${format(low)} and ${format(high)}.`,
        hasZeros() && arm.successes && `So far ${rate(arm.rate)} convert, at ${amount(perSuccess(arm))} each.`,
        arm.amount.capped && `No decision counts for over ${plainAmount(cap)}.`,
        arm.amount.total < arm.amount.counted && "A decision under 0 counts as 0, so its total is lower.",
      ].filter(Boolean).join(" ");
    },
    loss: ({ belief }) => perDecision(belief.expected_loss, belief.mean),
    gain: ({ policy, holdout, extra_amount: extra }) =>
      ` It averaged ${format(policy.mean)} per decision against ${format(holdout.mean)}: ` +
      `about ${amount(Math.abs(extra))} ${extra < 0 ? "less" : "more"} in all.`,

    unreported: {
      verdict: "No verdict can be trusted while zeros go unreported.",
      leader: "With zeros unreported, an arm that seldom earns looks as good as one that often does.",
      sure: "The averages leave out every decision that earned nothing.",
    },
    suspicion() {
      const silent = total(state, "pending") + total(state, "expired");
      const isOneSided = state.feedback === "explicit" && !total(state, "failures") && silent > total(state, "successes");
      return isOneSided ? "Most decisions have no amount, and no 0 has been reported." : null;
    },

    firstReward: () => [
      `Report its amount${state.feedback === "explicit" ? ", even if that is 0" : "; silence counts as 0"}. ` +
        "Give each order or score its own event_id, so that a resend counts once.",
      { reward: cap >= EXAMPLE ? EXAMPLE : Number((0.8 * cap).toPrecision(2)), event_id: "event-1" },
    ],
  };
}
