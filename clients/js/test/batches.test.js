import assert from "node:assert/strict";
import { test } from "node:test";
import { client, create, total, watched } from "./agent.js";

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const sizes = (sent) => sent.map(({ body }) => JSON.parse(body).requests.length);
const kind = (result) => result.code ?? result.name ?? (result.fallback ? "fallback" : "ok");
const badGateway = () => new Response("<html>", { status: 502 });

test("past 1,000 items a batch splits, and keeps its order", async () => {
  const experiment = await create();
  const { client, sent } = watched();
  const arms = many(2001, (index) => (index % 3 ? "a" : "b"));
  const chosen = await client.chooseBatch(arms.map((arm) => ({ experiment, eligible: [arm] })));
  assert.deepEqual(
    chosen.map(({ arm }) => arm),
    arms,
  );
  await client.observeBatch(chosen.map(({ decision_id }) => ({ decision_id, reward: 1 })));
  assert.deepEqual(sizes(sent), [1000, 1000, 1, 1000, 1000, 1]);
  assert.equal(await total(experiment, "successes"), 2001);
});

test("past 1 MiB it splits too, by bytes and not by characters", async () => {
  const name = "茶".repeat(200);
  const experiment = await create({ arms: [name] });
  const { client, sent } = watched();
  const request = (index) => ({ experiment, unit: "茶".repeat(250) + index, eligible: [name] });
  const results = await client.chooseBatch(many(800, request));
  assert.deepEqual(new Set(results.map(kind)), new Set(["ok"]));
  assert.equal(sent.length, 2);
});

test("a bad item fails alone", async () => {
  const experiment = await create();
  const results = await client.chooseBatch([
    { experiment, unit: "x".repeat(2 ** 20) },
    { experiment, unit: "👋".slice(0, 1) },
    { experiment },
    { experiment: "missing", fallback: "a" },
    { experiment: "missing", fallback: "a", fallback_on: "any_error" },
  ]);
  const expected = ["too_large", "invalid_request", "ok", "unknown_experiment", "fallback"];
  assert.deepEqual(results.map(kind), expected);
  assert.deepEqual(await client.chooseBatch([]), []);
});

test("when a later part fails, the results so far are kept and no more is sent", async () => {
  const experiment = await create();
  const warned = [];
  const onFallback = (name) => warned.push(name);
  const { client, sent } = watched((count) => (count > 1 ? badGateway() : null), { onFallback });
  const request = (index) => ({ experiment, fallback: index % 2 ? "a" : undefined });
  const results = (await client.chooseBatch(many(2002, request))).map(kind);
  assert.deepEqual(results.slice(998, 1002), ["ok", "ok", "NoAnswer", "fallback"]);
  assert.deepEqual(results.slice(2000), ["Unreachable", "fallback"]);
  assert.deepEqual([sizes(sent), warned], [[1000, 1000], [experiment]]);
});

test("too few results are no answer", async () => {
  const { client } = watched(() => new Response('{"results": []}'));
  await assert.rejects(client.chooseBatch([{ experiment: "e" }]), { name: "NoAnswer" });
});
