// Where the chosen policy's decisions went, over all runs.
import { COLOURED, inkAmong } from "colours.js";
import { count, percent, roundAxis, roundsBetween } from "format.js";
import { faded, layer, line, plot, swatch } from "plot.js";
import { $, arms, byAmount, last, rounds, state, story, sum } from "story.js";

const WINDOWS = 40;
const horizon = rounds[last];
const lateArm = arms.length - 1;
const added = story.lateArm ?? 0;

/** The rounds between checkpoints, each with its decisions by arm, cut where the late arm is added. */
function stretches(policy) {
  return rounds.flatMap((to, at) => {
    const from = rounds[at - 1] ?? 0;
    const decisions = policy.shares[at].map((share) => share * (to - from));
    if (added <= from || added >= to) return [{ from, to, decisions }];
    const before = (added - from) / (to - from - decisions[lateArm]);
    const earlier = decisions.map((made, arm) => (arm === lateArm ? 0 : made * before));
    return [
      { from, to: added, decisions: earlier },
      { from: added, to, decisions: decisions.map((made, arm) => made - earlier[arm]) },
    ];
  });
}

const pooled = (parts) => ({
  from: parts[0].from,
  to: parts.at(-1).to,
  decisions: arms.map((_, arm) => sum(parts.map(({ decisions }) => decisions[arm]))),
});

/** Single rounds of a few runs are mostly noise, so neighbours are pooled. */
function windows(policy) {
  const period = ({ to }) => `${Math.ceil((to * WINDOWS) / horizon)} ${to > added}`;
  return [...Map.groupBy(stretches(policy), period).values()].map(pooled);
}

/** The arms that get a colour: all of a few, or else the policy's most chosen and the one that it ends on. */
export function colouredArms(policy) {
  if (arms.length <= COLOURED) return [...arms.keys()];
  const periods = windows(policy);
  const ranked = byAmount(pooled(periods).decisions);
  const leaders = [...new Set([byAmount(periods.at(-1).decisions)[0], ...ranked])].slice(0, COLOURED);
  return ranked.filter((arm) => leaders.includes(arm));
}

export function drawShares() {
  const periods = windows(state.policy);
  const coloured = colouredArms(state.policy);
  const groups = coloured.map((arm) => ({ name: arms[arm], members: [arm] }));
  const rest = [...arms.keys()].filter((arm) => !coloured.includes(arm));
  if (rest.length) groups.push({ name: rest.length === 1 ? arms[rest[0]] : `${count(rest.length)} other arms`, members: rest });

  const ink = ({ members }) => inkAmong(coloured, members[0]);
  const share = ({ members }, { from, to, decisions }) => sum(members.map((arm) => decisions[arm])) / (to - from);
  const reading = (group, period) => swatch("div", ink(group), group.name, percent(share(group, period)));
  const x = [0, ...periods.map(({ to }) => to)];
  const layers = groups.map((group, place) => {
    const y = periods.map((period) => share(group, period));
    return line(x, [...y, y.at(-1)], ink(group), { label: group.name, stepped: "before", ...layer(place, faded(ink(group), 0.8)) });
  });
  plot($("shares"), layers, {
    scales: {
      x: roundAxis(horizon),
      y: { title: "Share of decisions", stacked: true, min: 0, max: 1, ticks: { callback: (value) => `${count(100 * value)}%` } },
    },
    hover: "x",
    describe([{ dataIndex }]) {
      const period = periods[dataIndex] ?? periods.at(-1);
      const existing = groups.filter(({ members }) => period.to > added || members[0] !== lateArm);
      return [roundsBetween(period.from, period.to), ...existing.map((group) => reading(group, period)).reverse()];
    },
  });
  const whole = pooled(periods);
  $("shares-legend").replaceChildren(...groups.map((group) => reading(group, whole)));
  $("shares-caption").textContent = `Each arm's share of ${state.policy.label}'s decisions as the rounds pass, `
    + "over all runs. The legend gives its overall share."
    + (added ? ` The last arm is added after round ${count(added)}.` : "");
}
