// Decisions that the client makes for want of the agent's, and how it knows their ids again.
import { isOutage } from "./errors.js";
import type { Choose, Decision, Rank } from "./types.js";

// The same in every client. The agent's ids all hold a dot, so none matches.
const FALLBACK_ID = /^fallback-[0-9a-f]{32}$/;

export function isFallbackId(id: unknown): boolean {
  return typeof id === "string" && FALLBACK_ID.test(id);
}

export function covers({ fallback, fallback_on }: Choose | Rank, error: unknown): boolean {
  return fallback != null && (fallback_on === "any_error" || isOutage(error));
}

// The checks run on every call: otherwise a mistake would first show in an outage.

export function checkChoose(request: Choose): void {
  if (typeof (request.fallback ?? "") !== "string") {
    throw new TypeError("fallback must be an arm's name");
  }
  checkWhen(request);
}

export function checkRank(request: Rank): void {
  const arms = request.fallback ?? [];
  const names = Array.isArray(arms) ? arms.map((arm) => arm?.name ?? arm) : [undefined];
  if (names.some((name) => typeof name !== "string") || new Set(names).size < names.length) {
    throw new TypeError("fallback must be a list of distinct arms, each a name or {name, payload}");
  }
  checkWhen(request);
}

function checkWhen({ fallback, fallback_on = "outage" }: Choose | Rank): void {
  if (fallback_on !== "outage" && fallback_on !== "any_error") {
    throw new TypeError(`fallback_on must be "outage" or "any_error", not ${fallback_on}`);
  }
  if (fallback_on === "any_error" && fallback == null) {
    throw new TypeError("fallback_on needs a fallback: name the arm to serve");
  }
}

export function chosen({ experiment, fallback, fallback_payload }: Choose): Decision {
  return decision(experiment, String(fallback), fallback_payload);
}

export function ranked({ experiment, fallback = [], count }: Rank): Decision[] {
  // A bad count may be the very error that is covered.
  const end = Number.isInteger(count) && Number(count) > 0 ? Number(count) : undefined;
  return fallback.slice(0, end).map((arm, index) => {
    const { name, payload } = typeof arm === "string" ? { name: arm, payload: null } : arm;
    return { ...decision(experiment, name, payload), position: index + 1 };
  });
}

function decision(experiment: string, arm: string, payload: unknown): Decision {
  const digits = Array.from({ length: 32 }, () => Math.floor(Math.random() * 16).toString(16));
  return {
    decision_id: `fallback-${digits.join("")}`, // fit for a unique column
    experiment,
    arm,
    payload: payload ?? null,
    propensity: 1,
    expires_at: new Date().toISOString(),
    repeat: false,
    fallback: true,
  };
}
