// Compiled and never run: what the types take, and what they must refuse.
import { ApiError, Client, type ErrorCode, sendBeacon } from "banditd-client";

export async function ordinary(client: Client, cookie: string | undefined) {
  const state = await client.createExperiment({ name: "e", arms: ["a", { name: "b" }], seed: 1n });
  const arms = [{ name: "a", expires_at: new Date() }];
  await client.updateExperiment("e", { arms, pinned: null }, { ifMatch: state.etag });
  const context = { query: new Float32Array(2), country: cookie };
  const { decision_id } = await client.choose({ experiment: "e", unit: cookie, context });
  await client.observe({ experiment: "e", unit: 1n, reward: 1, occurred_at: new Date() });
  const [list] = await client.rankBatch([{ experiment: "e", fallback: ["a"] }]);
  const newer: ErrorCode = "not_invented_yet";
  if (list instanceof ApiError) return list.code === newer;
  sendBeacon("", { decision_id, reward: 1 });
  return state.arms.map((arm): number => arm.belief.mean + arm.decisions);
}

export async function mistaken(client: Client) {
  // @ts-expect-error a misspelt field
  await client.choose({ experiment: "e", elligible: ["a"] });
  // @ts-expect-error no outcome
  await client.observe({ decision_id: "d" });
  // @ts-expect-error no such policy
  await client.createExperiment({ name: "e", arms: ["a"], policy: "best" });
  // @ts-expect-error a time is no feature
  await client.choose({ experiment: "e", context: { at: new Date() } });
  // @ts-expect-error a ranking falls back to a list
  await client.rank({ experiment: "e", fallback: "a" });
  // @ts-expect-error an item may be an error
  (await client.chooseBatch([])).map((decision) => decision.arm);
  // @ts-expect-error an amount needs a key
  sendBeacon("", { decision_id: "d", reward: 19.99 });
}

export const client = new Client("");
