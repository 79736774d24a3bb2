import assert from "node:assert/strict";
import { test } from "node:test";
import { ApiError } from "banditd-client";
import { client, connect, create, total, watched } from "./agent.js";

test("a unit keeps its decision, and a reward counts once", async () => {
  const experiment = await create({ arms: [{ name: "a", payload: { text: "Tschüß 👋" } }] });
  const first = await client.choose({ experiment, unit: 7, fallback: "b", fallback_payload: 1 });
  assert.deepEqual([first.arm, first.payload, first.fallback], ["a", { text: "Tschüß 👋" }, false]);
  const again = await client.choose({ experiment, unit: "ann", previous_unit: "7" });
  assert.deepEqual(again, { ...first, repeat: true });
  const { decision_id } = first;
  assert.equal((await client.observe({ decision_id, reward: 1 })).status, "recorded");
  assert.equal((await client.observe({ experiment, unit: 7, reward: true })).status, "duplicate");
  const conflict = { name: "ApiError", code: "conflicting_reward", status: 409 };
  await assert.rejects(client.observe({ decision_id, cancel: true }), conflict);
});

test("amounts, refunds and times arrive", async () => {
  const experiment = await create({ arms: ["a"], reward_type: "amount", reward_cap: 500 });
  await client.choose({ experiment, unit: "u" });
  const by = { experiment, unit: "u", occurred_at: new Date() };
  await client.observe({ ...by, reward: 19.99, event_id: 1 });
  await client.observe({ ...by, reward: -5, event_id: "refund", refund_of: 1 });
  assert.equal((await client.getExperiment(experiment)).arms[0].amount.total, 14.99);
});

test("a ranking is a list of decisions", async () => {
  const experiment = await create({ arms: ["a", "b", "c"], positions: 3 });
  const list = await client.rank({ experiment, count: 2, unit: "u", fallback: ["x"] });
  assert.deepEqual(
    list.map(({ position, fallback }) => ({ position, fallback })),
    [1, 2].map((position) => ({ position, fallback: false })),
  );
  const [again, missing] = await client.rankBatch([
    { experiment, count: 2, unit: "u" },
    { experiment: "missing" },
  ]);
  assert.equal(again[1].decision_id, list[1].decision_id);
  assert(missing instanceof ApiError && missing.code === "unknown_experiment");
});

test("any_error covers a refusal and what cannot be sent, and says why", async () => {
  const experiment = await create();
  const causes = [];
  const onFallback = (name, error) => causes.push([name, error.code]);
  const request = { experiment, fallback: "a", fallback_payload: 0, fallback_on: "any_error" };
  const refused = await connect({ onFallback, key: "wrong" }).choose(request);
  const unsent = await connect({ onFallback }).choose({ ...request, unit: Number.NaN });
  assert.deepEqual([refused.arm, refused.payload, refused.fallback], ["a", 0, true]);
  assert.notEqual(unsent.decision_id, refused.decision_id);
  assert.deepEqual(causes, [
    [experiment, "unauthorized"],
    [experiment, "invalid_request"],
  ]);
  assert.equal(await total(experiment, "decisions"), 0);
});

test("a fallback is logged unless someone else is told", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const request = { experiment: "missing", fallback: "a", fallback_on: "any_error" };
  await connect({ onFallback: undefined }).choose(request);
  assert.match(warn.mock.calls[0].arguments[0], /"missing".*unknown_experiment/);
});

test("a ranking's fallback has positions and payloads, and is cut to the count", async () => {
  const fallback = ["a", { name: "b", payload: 2 }, "c"];
  const request = { experiment: "missing", fallback, fallback_on: "any_error" };
  const list = await client.rank({ ...request, count: 2 });
  assert.deepEqual(
    list.map(({ position, arm, payload }) => `${position} ${arm} ${payload}`),
    ["1 a null", "2 b 2"],
  );
  assert.equal((await client.rank({ ...request, count: -1 })).length, 3);
  assert.deepEqual(await client.rank({ ...request, fallback: [] }), []);
});

test("observing a fallback sends nothing", async () => {
  const request = { experiment: "missing", fallback: "a", fallback_on: "any_error" };
  const report = { decision_id: (await client.choose(request)).decision_id, reward: 1 };
  const { client: quiet, sent } = watched();
  assert.equal((await quiet.observe(report)).status, "ignored");
  assert.equal((await quiet.observeBatch([report]))[0].status, "ignored");
  assert.deepEqual(sent, []);
});

test("a mistake in the fallback shows before any outage", async () => {
  const experiment = await create({ positions: 2 });
  for (const wrong of [{ fallback: ["a"] }, { fallback_on: "any_error" }, { fallback_on: "x" }]) {
    await assert.rejects(client.choose({ experiment, ...wrong }), TypeError);
  }
  for (const fallback of ["ab", ["a", { name: "a" }], [null]]) {
    await assert.rejects(client.rank({ experiment, fallback }), TypeError);
  }
});
