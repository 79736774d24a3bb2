import assert from "node:assert/strict";
import { test } from "node:test";
import { client, create } from "./agent.js";

const INVALID = { code: "invalid_request" };
const LONG = 2n ** 53n + 1n;

test("a bigint keeps every digit, there and back", async () => {
  const payload = [-LONG, `:${LONG}`, '"\\', 1 / 3, 1e20, Number.MAX_SAFE_INTEGER];
  const seed = 2n ** 64n - 1n;
  const experiment = await create({ arms: [{ name: "a", payload }], seed, log_units: true });
  assert.equal((await client.getExperiment(experiment)).seed, seed);
  assert.deepEqual((await client.choose({ experiment, unit: LONG })).payload, payload);
  assert.equal((await client.readLog(experiment)).rows[0].unit, "9007199254740993");
});

test("a number that may have lost digits is no id, seed or category", async () => {
  const experiment = await create({ context: { shop: "category", bytes: "number" } });
  const lossy = Number(LONG);
  const { decision_id } = await client.choose({ experiment, context: { bytes: lossy } });
  await assert.rejects(client.choose({ experiment, unit: lossy }), INVALID);
  await assert.rejects(client.choose({ experiment, context: { shop: lossy } }), INVALID);
  await assert.rejects(client.observe({ decision_id, reward: 1, event_id: lossy }), INVALID);
  await assert.rejects(client.eraseUnit(lossy), INVALID);
  await assert.rejects(create({ seed: lossy }), INVALID);
});

test("what JSON would turn into null or nothing is refused", async () => {
  const experiment = await create({ holdout: 0.1, context: { size: "number" } });
  await assert.rejects(client.updateExperiment(experiment, { holdout: Number.NaN }), INVALID);
  const arms = [{ name: "a", expires_at: new Date("soon") }];
  await assert.rejects(client.updateExperiment(experiment, { arms }), INVALID);
  const circle = {};
  circle.size = circle;
  for (const context of [{ size: Infinity }, new Map([["size", 1]]), Promise.resolve(), circle]) {
    await assert.rejects(client.choose({ experiment, context }), INVALID);
  }
  await assert.rejects(client.choose({ experiment, unit: () => "u" }), INVALID);
});

test("in a context, NaN is missing and a typed array is a vector", async () => {
  const features = { size: "number", query: { type: "vector", size: 2 } };
  const experiment = await create({ context: features });
  const context = { size: Number.NaN, query: new Float32Array([0.5, -1]) };
  await client.choose({ experiment, context });
  assert.deepEqual((await client.readLog(experiment)).rows[0].context, { query: [0.5, -1] });
});
