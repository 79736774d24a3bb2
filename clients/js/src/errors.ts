import type { ErrorCode } from "./types.js";

/** Any failed call. */
export class BanditdError extends Error {
  override name = "BanditdError";
}

/** The request never left, so it was not applied. */
export class Unreachable extends BanditdError {
  override name = "Unreachable";
}

/** No answer of the agent's came back. The request may have been applied. */
export class NoAnswer extends BanditdError {
  override name = "NoAnswer";
}

/** Something other than the agent refused or redirected: the URL or a proxy is set wrongly. */
export class UnexpectedAnswer extends BanditdError {
  override name = "UnexpectedAnswer";
}

/** The request was refused. Match on `code`, and expect codes that a newer agent adds. */
export class ApiError extends BanditdError {
  override name = "ApiError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** There is none for an item of a batch, or for what could not be sent. */
    readonly status?: number,
    readonly retryAfterMs?: number,
  ) {
    super(`${message} (${code})`);
  }
}

const OUTAGE_CODES: ErrorCode[] = ["store_unavailable", "overloaded", "experiment_damaged"];

/** Whether the fault is the service's, as opposed to the caller's. */
export function isOutage(error: unknown): boolean {
  if (error instanceof ApiError) {
    return OUTAGE_CODES.includes(error.code) || isOutageStatus(error.status ?? 0);
  }
  return error instanceof Unreachable || error instanceof NoAnswer;
}

/** With 408 and 429 a proxy says "slow" and "overloaded". */
export function isOutageStatus(status: number): boolean {
  return status >= 500 || status === 408 || status === 429;
}
