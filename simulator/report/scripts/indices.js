// The single run's view of each arm's index, for a policy that has one.
import { colour, faded, line } from "plot.js";
import { state } from "story.js";

/** Null for an arm that needs a trial before it has an index. */
function index(at, arm) {
  const [mean, bonus] = ["mean", "bonus"].map((part) => state.policy.index[part][at][arm]);
  return mean === null || bonus === null ? null : { mean, bonus, total: mean + bonus };
}

const scored = (at, rows) => rows.filter(({ arm }) => index(at, arm)).map((row) => ({ ...row, ...index(at, row.arm) }));

export const indices = {
  title: "Index",
  limit: Infinity,
  leastRowHeight: 36,

  reach: (at, rows) => Math.max(0, ...scored(at, rows).flatMap(({ mean, total }) => [mean, total])),

  datasets(at, rows, { top, rowHeight }) {
    const tried = scored(at, rows);
    const untried = rows.filter(({ arm }) => !index(at, arm));
    const bars = (label, some, ends, opacity, borderWidth = 0) => ({
      type: "bar", label, indexAxis: "y", grouped: false, barThickness: 0.6 * rowHeight, borderWidth, borderSkipped: false,
      data: some.map((one) => ({ x: ends(one), y: one.row })),
      backgroundColor: some.map(({ ink }) => faded(ink, opacity)),
      borderColor: some.map(({ ink }) => ink),
    });
    const dashed = (label, x, y, ink) => line(x, y, ink, { label, borderWidth: 1.5, borderDash: [2, 3], pointHoverRadius: 0 });
    const highest = Math.max(...tried.map(({ total }) => total));
    const ends = [rows[0].row - 0.49, rows.at(-1).row + 0.49];
    return [
      // An untried arm goes first, whichever index is highest.
      ...(untried.length ? [] : [dashed("highest", [highest, highest], ends, colour("--soft"))]),
      ...untried.map(({ row, ink }) => dashed("untried", [0, top], [row, row], ink)),
      bars("mean", tried, ({ mean, total }) => [0, Math.min(mean, total)], 1),
      bars("bonus", tried.filter(({ bonus }) => bonus > 0), ({ mean, total }) => [mean, total], 0.35),
      bars("negative bonus", tried.filter(({ bonus }) => bonus < 0), ({ mean, total }) => [total, mean], 0, 1.5),
    ];
  },

  figures: (at, arm) => [index(at, arm)?.total.toPrecision(4) ?? "untried"],

  describe(at, arm) {
    if (!index(at, arm)) return "untried, so it has no index and goes before any arm that has one";
    const { mean, bonus, total } = index(at, arm);
    const terms = `${state.policy.index.basis} ${mean.toPrecision(4)} ${bonus < 0 ? "−" : "+"} bonus ${Math.abs(bonus).toPrecision(4)}`;
    return `index ${total.toPrecision(4)} = ${terms}`;
  },

  caption() {
    const { basis, bonus } = state.policy.index;
    const somewhere = (test) => bonus.some((values) => values.some(test));
    return [
      `Each arm's index after that round is its ${basis} (solid) plus a bonus (pale).`,
      somewhere((value) => value < 0) && "A negative bonus is the hollow part, taken off the end.",
      "The upright dotted line is the highest index.",
      somewhere((value) => value === null) && "An untried arm has none and goes first, so its row is dotted from end to end.",
      "On the right is the index, over the successes / trials that the policy knows of.",
    ].filter(Boolean).join(" ");
  },
};
