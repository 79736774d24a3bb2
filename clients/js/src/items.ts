// A choose, a rank or an observe, made ready to be sent alone or in a batch.
import { having } from "./answers.js";
import { ApiError, type BanditdError } from "./errors.js";
import * as fallbacks from "./fallbacks.js";
import { stringify } from "./json.js";
import type { Choose, Decision, Observation, Observe, Rank, Schemas } from "./types.js";

export interface Item<T> {
  /** Its JSON, or why it has none. */
  body: string | ApiError;
  repeatable: boolean;
  read(document: unknown): T;
  /** Its result, if that needs no request. */
  settled?: T;
  fallback?: { experiment: string; covers(error: BanditdError): boolean; serve(): T };
}

export function choose(request: Choose): Item<Decision> {
  fallbacks.checkChoose(request);
  const { fallback, fallback_on, fallback_payload, ...fields } = request;
  return serving(request, fields, decision, () => fallbacks.chosen(request));
}

export function rank(request: Rank): Item<Decision[]> {
  fallbacks.checkRank(request);
  const { fallback, fallback_on, ...fields } = request;
  const read = (list: unknown) =>
    having<Schemas["Ranked"]>(list, "decisions").decisions.map(decision);
  return serving(request, fields, read, () => fallbacks.ranked(request));
}

export function observe(request: Observe): Item<Observation> {
  return {
    body: written(request),
    repeatable: true,
    read: (document) => having(document, "experiment", "arm", "status"),
    settled: fallbacks.isFallbackId(request.decision_id)
      ? { experiment: "", arm: "", status: "ignored" }
      : undefined,
  };
}

function serving<T>(
  request: Choose | Rank,
  fields: object,
  read: (document: unknown) => T,
  serve: () => T,
): Item<T> {
  const covers = (error: BanditdError) => fallbacks.covers(request, error);
  return {
    body: written(fields),
    repeatable: request.unit != null,
    read,
    fallback: { experiment: request.experiment, covers, serve },
  };
}

function decision(document: unknown): Decision {
  return { ...having<Schemas["Decision"]>(document, "decision_id", "arm"), fallback: false };
}

function written(fields: object): string | ApiError {
  try {
    return stringify(fields);
  } catch (error) {
    if (error instanceof ApiError) return error;
    throw error;
  }
}
