// Repeats a read without ever weighing on the agent.

const REST_PER_WORK = 10;
const LONGEST_REST_MS = 30000;

/**
 * Runs `read` every `everyMs`, one at a time, less often if it is slow and never in a hidden tab.
 * The function returned runs it now. `read` is given a test for whether it is still the latest,
 * and `onError` what the latest throws.
 */
export function poll(everyMs, read, onError = () => {}) {
  let timer;
  let latest = 0;
  let tookBefore = 0;

  async function run() {
    clearTimeout(timer);
    const turn = ++latest;
    const isLatest = () => turn === latest;
    const started = performance.now();
    let took = 0;
    try {
      await read(isLatest);
      took = performance.now() - started;
    } catch (error) {
      if (isLatest()) onError(error);
    }
    if (!isLatest()) return;
    // Only two slow answers in a row mean work. A failure or a single one is an outage, whose end must show at once.
    const rest = Math.min(REST_PER_WORK * Math.min(took, tookBefore), LONGEST_REST_MS);
    tookBefore = took;
    timer = setTimeout(() => document.hidden || run(), Math.max(everyMs, rest));
  }

  document.addEventListener("visibilitychange", () => document.hidden || run());
  return run;
}
