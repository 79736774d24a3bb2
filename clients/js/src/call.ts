// The course of a call: one deadline over all its requests, and the retries that are safe.
import { type Reader, read, retryAfterMs } from "./answers.js";
import type { Endpoint, Outgoing } from "./endpoint.js";
import { ApiError, isOutage, Unreachable } from "./errors.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_BACKOFF_MS = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1; // a longer one fires at once

export interface Step<T> extends Outgoing {
  read: Reader<T>;
  /** Applying it twice is the same as applying it once. */
  repeatable: boolean;
}

export class Call {
  readonly #deadline: number;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly retries: number,
    private readonly timeoutMs: number,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.#deadline = performance.now() + timeoutMs;
  }

  async send<T>(step: Step<T>): Promise<T> {
    // Here, so that "any_error" covers what is left of a page's budget, which may be nothing.
    if (!isTimeout(this.timeoutMs)) {
      throw new ApiError("invalid_request", `timeoutMs: must be positive, not ${this.timeoutMs}`);
    }
    let perhapsApplied: unknown;
    for (let tries = 0; ; tries++) {
      let asked = 0;
      try {
        const answer = await this.#within(this.#left(), (end) => this.endpoint.exchange(step, end));
        asked = retryAfterMs(answer) ?? 0;
        return read(step, answer, step.read);
      } catch (error) {
        this.signal?.throwIfAborted();
        const sent = !(error instanceof Unreachable);
        if (!mayPass(error) || (sent && !step.repeatable)) throw error;
        if (sent) perhapsApplied = error; // after which `Unreachable` would promise too much
        const backoff = Math.min(FIRST_PAUSE_MS * 2 ** tries, LONGEST_BACKOFF_MS);
        const pause = Math.max(asked, (backoff * (1 + Math.random())) / 2);
        if (tries >= this.retries || pause >= this.#left()) throw perhapsApplied ?? error;
        await this.#within(pause, aborted);
      }
    }
  }

  #left(): number {
    return this.#deadline - performance.now();
  }

  /** Gives `work` a signal that ends after `ms`, or with the caller's. */
  async #within<T>(ms: number, work: (end: AbortSignal) => Promise<T>): Promise<T> {
    this.signal?.throwIfAborted();
    const controller = new AbortController();
    const end = () => controller.abort();
    const timer = setTimeout(end, Math.max(0, Math.min(Math.ceil(ms), LONGEST_TIMER_MS)));
    if (ms <= 0) end();
    this.signal?.addEventListener("abort", end);
    try {
      return await work(controller.signal);
    } finally {
      clearTimeout(timer);
      this.signal?.removeEventListener("abort", end);
    }
  }
}

export function isTimeout(ms: number): boolean {
  return Number.isFinite(ms) && ms > 0;
}

function mayPass(error: unknown): boolean {
  return isOutage(error) && !(error instanceof ApiError && error.code === "experiment_damaged");
}

function aborted(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => signal.addEventListener("abort", resolve));
}
