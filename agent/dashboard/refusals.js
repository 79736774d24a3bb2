// The agent refuses in the API's terms. This says the same in the forms' words and units.

const NAME_RULE = "A name has only the letters A to Z, digits, dots, dashes and underscores, and no spaces. " +
  "It starts with a letter or a digit, as in my-headline.";

const WORDINGS = [
  [/^name: '.*' exists/, () => "There is already an experiment of that name."],
  [/^name: /, () => NAME_RULE],
  [/^min_share: (\d+) active arms/, (arms) =>
    `With ${arms} active arms, the minimum share can be at most ${Math.floor(1e5 / arms) / 1e3}%. Lower it, or pause an arm.`],
  [/^arms: ('.*') is listed/, (name) => `The arm ${name} is listed more than once.`],
  [/^arms: with context at most (\d+)/, (most) => `An experiment with features can have at most ${most} arms.`],
  [/^policy: (\S+) cannot use a context/, (name) => `The policy ${name} cannot use features. Choose auto, thompson or random.`],
  [/^context: at most (\d+) columns/, (most) =>
    `The features' sizes can add up to at most ${most}, where a category or a number counts 1. Use shorter vectors.`],
  [/^context: (a feature's name.*|at most.*)/, (rule) => `${rule[0].toUpperCase()}${rule.slice(1)}.`],
  [/^arms: .*at least 1/, () => "Name at least one arm."],
  [/^arms: .*at most (\d+)/, (most) => `An experiment can have at most ${most} arms.`],
  [/^arms\.\d+\.name: .*at least 1/, () => "An arm needs a name."],
  [/^arms\.\d+\.name: .*at most (\d+)/, (most) => `An arm's name can have at most ${most} characters.`],
  [/^arms\.\d+\.name: .*(U\+\w+)/, (code) => `An arm's name has a tab or another invisible character (${code}). Remove it.`],
  [/^arms\.\d+\.payload: .*at most (\d+)/, (most) => `A payload can have at most ${most} bytes.`],
  [/^description: .*at most (\d+)/, (most) => `A description can have at most ${most} characters.`],
  [/^description: .*(U\+\w+)/, (code) => `The description has an invisible character (${code}). Remove it.`],
  [/^tags: at most (\d+)/, (most) => `An experiment can have at most ${most} tags.`],
  [/^tags\.\d+: .*at most (\d+)/, (most) => `A tag can have at most ${most} characters. Put each on a line of its own.`],
  [/^tags\.\d+: .*(U\+\w+)/, (code) => `A tag has a tab or another invisible character (${code}). Remove it.`],
  [/^log_units: /, () => "This experiment keeps no log, so it cannot keep unit ids in one."],
  [/^settle_seconds: .*with context/, () => "An experiment with features names no winner, so it has no verdict that could wait for refunds."],
  [/^settle_seconds: /, () => "The wait for refunds cannot be longer than the wait for a reward. Shorten the one, or lengthen the other."],
  [/^\w+: the goal 'decide'/, () =>
    "A setting that does not go with deciding was changed while this was open. Cancel, and open it again."],
  [/^guardrails: they compare/, () => "Guardrails compare each arm with a control. Choose one, or remove them."],
  [/^guardrails\.\d+\.name: .*(U\+\w+)/, (code) => `A guardrail's name has a tab or another invisible character (${code}). Remove it.`],
  [/^(?:control|finished|pinned): it names ('.*'), so/, (name) =>
    `The arm ${name} has just been pinned, made the control or finished on, so it cannot be removed.`],
  [/^expires_at: ('.*') is the control/, (name) => `The arm ${name} cannot both be the control and have an expiry.`],
  [/^finished: /, () => "An experiment can only be finished on an active arm, and that arm cannot then be paused."],
  [/^pinned: a finished/, () => "This experiment is finished. Reopen it to pin another arm."],
  [/^pinned: /, () => "A pinned arm cannot be paused, nor a paused or removed arm pinned."],
];

export function inPlainWords({ message }) {
  for (const [pattern, words] of WORDINGS) {
    const match = pattern.exec(message);
    if (match) return words(match[1]);
  }
  return `The agent refused: ${message}.`;
}
