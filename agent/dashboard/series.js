// Turns cumulative history into what the charts over time show.

import { armNamed } from "./state.js";

const MOST_PERIODS = 30;
const LEAST_DECISIONS = 20;
const LEAST_IDLE_MS = 3000;
const MOST_ENTRIES = 20000; // points × arms in the agent's answer

const decisionsIn = ({ before, after }) => after.decisions - before.decisions;

/**
 * The times within which the counts went from each point to the next. Traffic that outlasts the agent's
 * spacing starts a new point, so a longer step was idle for the rest.
 */
export function spans(points, state) {
  const times = points.map(({ time }) => Date.parse(time));
  const size = Math.min(state.history_size, MOST_ENTRIES / state.arms.length);
  const spacing = Math.max(1000, (2 * (times.at(-2) - times[0])) / (size - 1));
  return points.slice(1).map((after, k) =>
    ({ before: points[k], after, start: times[k], end: Math.min(times[k + 1], times[k] + spacing) }));
}

/** Spans with traffic, joined until a share is more than noise, but never across an idle time. */
function periods(points, state) {
  const busy = spans(points, state).filter(decisionsIn);
  const length = (busy.at(-1)?.end - busy[0]?.start) / MOST_PERIODS;
  const isFull = (period) => period.end - period.start >= length && decisionsIn(period) >= LEAST_DECISIONS;
  const joined = [];
  for (const span of busy) {
    const last = joined.at(-1);
    if (!last || span.start - last.end > Math.max(length, LEAST_IDLE_MS)) joined.push({ ...span, afterIdle: Boolean(last) });
    else if (isFull(last) && span !== busy.at(-1)) joined.push(span);
    else Object.assign(last, { after: span.after, end: span.end });
  }
  return joined;
}

/** Each arm's share as steps, up to the last decision: `y` holds until `x`, and is 0 while there was no traffic. */
export function shares(points, names, state) {
  const busy = periods(points, state);
  if (!busy.length) return [];
  const chosen = (point, name) => armNamed(point, name)?.decisions ?? 0;
  return names.map((name) => {
    const steps = busy.flatMap((period) => {
      const share = (chosen(period.after, name) - chosen(period.before, name)) / decisionsIn(period);
      return [...(period.afterIdle ? [[period.start, 0]] : []), [period.end, share]];
    });
    steps.unshift([busy[0].start, steps[0][1]]);
    return { name, x: steps.map(([x]) => x), y: steps.map(([, y]) => y) };
  });
}

/** Each arm's `estimate`, from its first reward on. */
export function estimates(points, names, estimate) {
  return names.map((name) => {
    const informed = points.filter((point) => {
      const arm = armNamed(point, name);
      return arm && arm.successes + arm.failures > 0;
    });
    const x = informed.map((point) => Date.parse(point.time));
    return { name, x, y: informed.map((point) => estimate(armNamed(point, name))) };
  }).filter(({ x }) => x.length > 1);
}

/** A range that leaves out the wild first estimates, which would flatten all the later ones. */
export function steadyRange(lines, most) {
  const values = lines.flatMap(({ y }) => y.slice(Math.floor(y.length / 5)));
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = Math.max(0.25 * (high - low), 0.05 * high);
  return [Math.max(0, low - room), Math.min(most, high + room)];
}
