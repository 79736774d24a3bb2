// Turns cumulative history into what the charts over time show.

const MOST_PERIODS = 30;
const LEAST_DECISIONS = 20;

const armAt = (point, name) => point.arms.find((arm) => arm.name === name);

/** Each arm's share of each period, which is long enough for a share to be more than noise. */
export function shares(points, names) {
  const span = Date.parse(points.at(-1).time) - Date.parse(points[0].time);
  const edges = [points[0]];
  for (const point of points) {
    const long = Date.parse(point.time) - Date.parse(edges.at(-1).time) >= span / MOST_PERIODS;
    if (long && point.decisions - edges.at(-1).decisions >= LEAST_DECISIONS) edges.push(point);
  }
  if (points.at(-1).decisions > edges.at(-1).decisions) {
    if (edges.length > 1) edges.pop(); // the short last period joins the one before it
    edges.push(points.at(-1));
  }
  if (edges.length < 2) return [];
  const chosen = (point, name) => armAt(point, name)?.decisions ?? 0;
  const x = edges.map((point) => Date.parse(point.time));
  return names.map((name) => {
    const y = edges.slice(1).map((point, k) =>
      (chosen(point, name) - chosen(edges[k], name)) / (point.decisions - edges[k].decisions));
    return { name, x, y: [y[0], ...y] };
  });
}

/** Each arm's posterior mean, from its first reward on. */
export function rates(points, names) {
  return names.map((name) => {
    const informed = points.filter((point) => {
      const arm = armAt(point, name);
      return arm && arm.successes + arm.failures > 0;
    });
    const x = informed.map((point) => Date.parse(point.time));
    return { name, x, y: informed.map((point) => armAt(point, name).posterior.mean) };
  }).filter(({ x }) => x.length > 1);
}

/** A range that leaves out the wild first estimates, which would flatten all the later ones. */
export function steadyRange(lines) {
  const values = lines.flatMap(({ y }) => y.slice(Math.floor(y.length / 5)));
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = Math.max(0.25 * (high - low), 0.05 * high);
  return [Math.max(0, low - room), Math.min(1, high + room)];
}
