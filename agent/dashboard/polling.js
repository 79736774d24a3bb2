// Repeats a read without ever weighing on the agent.

const REST_PER_WORK = 10;
const LONGEST_REST_MS = 30000;

/**
 * Runs `read` every `everyMs`, one at a time, less often if it is slow and never in a hidden tab.
 * The function returned runs it now. `read` is given a test for whether it is still the latest.
 */
export function poll(everyMs, read) {
  let timer;
  let latest = 0;

  async function run() {
    clearTimeout(timer);
    const turn = ++latest;
    const isLatest = () => turn === latest;
    const started = performance.now();
    try {
      await read(isLatest);
    } finally {
      const rest = Math.min(REST_PER_WORK * (performance.now() - started), LONGEST_REST_MS);
      if (isLatest()) timer = setTimeout(() => document.hidden || run(), Math.max(everyMs, rest));
    }
  }

  document.addEventListener("visibilitychange", () => document.hidden || run());
  return run;
}
