// The real agent that tests/clients/test_typescript.py starts, with an admin key.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { Client } from "banditd-client";

export const { BANDITD_URL: url, BANDITD_KEY: key } = process.env;
assert(url, "these tests need an agent: run pytest tests/clients/test_typescript.py");

export const connect = (options) =>
  new Client(url, { key, timeoutMs: 30_000, onFallback() {}, ...options });

export const client = connect();

/** Creates an experiment, and gives its name. */
export async function create(settings) {
  return (await client.createExperiment({ name: randomUUID(), arms: ["a", "b"], ...settings }))
    .name;
}

export async function total(name, count) {
  return (await client.getExperiment(name)).arms.reduce((sum, arm) => sum + arm[count], 0);
}

/** A client whose requests are kept in `sent`. `instead` may answer one in the agent's place. */
export function watched(instead, options) {
  const sent = [];
  const spy = async (address, init) => {
    sent.push({ address, ...init });
    return (await instead?.(sent.length, address, init)) ?? fetch(address, init);
  };
  return { sent, client: connect({ fetch: spy, ...options }) };
}
