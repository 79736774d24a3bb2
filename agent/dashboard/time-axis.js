// An axis of milliseconds, with ticks at round times in the browser's zone.

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60000, 3600000, 86400000];
const STEPS = [
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit)),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 4, 7, 14, 28, 56, 91, 182, 364, 728, 1820].map((n) => n * DAY),
];
const TICK_PIXELS = 80;

const format = (options) => new Intl.DateTimeFormat("en", { hourCycle: "h23", ...options }).format;
const DATE = { month: "short", day: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const seconds = format({ ...CLOCK, second: "2-digit" });
const minutes = format(CLOCK);
const day = format(DATE);
const year = format({ year: "numeric" });
const date = format({ ...DATE, year: "numeric" });

export const moment = (time) => `${day(time)}, ${seconds(time)}`;
export const datedMoment = (time) => (year(time) === year(Date.now()) ? moment(time) : `${date(time)}, ${seconds(time)}`);

export const TIME_AXIS = {
  bounds: "data",
  afterBuildTicks(axis) {
    axis.ticks = roundTimes(axis.min, axis.max, Math.max(2, axis.maxWidth / TICK_PIXELS));
  },
  ticks: { callback: (value, at, ticks) => ticks[at].text },
};

function roundTimes(from, to, most) {
  const step = STEPS.find((one) => (to - from) / one <= most) ?? STEPS.at(-1);
  const [fine, coarse] = step < DAY ? [step < MINUTE ? seconds : minutes, date] : [day, year];
  // Counted on the wall clock, so that midnight stays midnight across a change of summer time.
  const offset = (time) => new Date(time).getTimezoneOffset() * MINUTE;
  const times = [];
  for (let wall = Math.ceil((from - offset(from)) / step) * step; wall <= to - offset(to); wall += step) {
    times.push(wall + offset(wall + offset(wall)));
  }
  return times.map((value, at) => {
    const repeats = at > 0 && coarse(value) === coarse(times[at - 1]);
    return { value, text: [fine(value), repeats ? "" : coarse(value)] };
  });
}
