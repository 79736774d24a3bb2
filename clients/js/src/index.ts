export { sendBeacon } from "./beacon.js";
export { Client } from "./client.js";
export { ApiError, BanditdError, NoAnswer, UnexpectedAnswer, Unreachable } from "./errors.js";
export type {
  CallOptions,
  ChangeOptions,
  Choose,
  ClientOptions,
  Context,
  Decision,
  ErrorCode,
  Experiment,
  LogPage,
  LogRow,
  Observation,
  Observe,
  Rank,
  Schemas,
} from "./types.js";
