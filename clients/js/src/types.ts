// What calls take and return: the schema's types, with the few fields that the client adds.
import type { components, operations } from "./schema.js";

/** Every model of the API, by its name in the OpenAPI schema. */
export type Schemas = components["schemas"];

export type ErrorCode = Schemas["ErrorCode"] | (string & {});

export interface ClientOptions {
  key?: string | undefined;
  /** The deadline of each choose, rank, observe and batch, in place of its own default. */
  timeoutMs?: number | undefined;
  /** The deadline of every other call. Default: 30,000. */
  managementTimeoutMs?: number | undefined;
  /** Default: 2. */
  retries?: number | undefined;
  /** Told why an experiment fell back. By default that goes to `console.warn`. */
  onFallback?: ((experiment: string, error: Error) => void) | undefined;
  /** In place of the global one, as for a proxy. It must obey `signal`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export interface CallOptions {
  /** The deadline of the whole call, retries included. */
  timeoutMs?: number | undefined;
  /** Ends the call with the signal's reason, and with no fallback. */
  signal?: AbortSignal | undefined;
}

export interface ChangeOptions extends CallOptions {
  /** A state's `etag`. If the settings have changed since, the error is `changed_meanwhile`. */
  ifMatch?: string | undefined;
}

/** Each feature's value. `null`, `undefined` and NaN are missing. */
export type Context = Record<
  string,
  string | number | bigint | boolean | ArrayLike<number> | null | undefined
>;

export type WithContext<T> = Omit<T, "context"> & { context?: Context | null | undefined };

export type FallbackOn = "outage" | "any_error";

export type Choose = WithContext<Schemas["Choose"]> & {
  /** The arm to serve when the agent gives none. */
  fallback?: string | undefined;
  fallback_payload?: unknown;
  fallback_on?: FallbackOn | undefined;
};

export type Rank = WithContext<Schemas["Rank"]> & {
  /** The list to serve when the agent gives none, cut to `count`. */
  fallback?: readonly (string | { name: string; payload?: unknown })[] | undefined;
  fallback_on?: FallbackOn | undefined;
};

export type Decision = Schemas["Decision"] & {
  /** Made by the client, because the agent gave none. */
  fallback: boolean;
};

export type Observe = Schemas["Observe"];
export type Observation = Schemas["Observation"];

export type Experiment = Schemas["State"] & {
  /** Of the settings, for `ifMatch`. */
  etag: string;
};

export type Query<Id extends keyof operations> = NonNullable<operations[Id]["parameters"]["query"]>;

/** The schema knows the log only as text. */
export interface LogRow {
  decision: string;
  time: string;
  arm: string;
  propensity: number;
  reward: number | null;
  status: "pending" | "observed" | "cancelled" | "expired";
  holdout: boolean;
  restricted: boolean;
  total?: number | null;
  position?: number;
  context?: Context;
  unit?: string | null;
  observed_at?: string | null;
}

export interface LogPage {
  rows: LogRow[];
  /** Pass it as `cursor` for later rows. */
  next_cursor: string;
  /** Decisions before the first row that `log_size` has dropped. */
  dropped: number;
  /** Rows after the last. */
  remaining: number;
}
