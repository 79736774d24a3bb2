import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { client, create, watched } from "./agent.js";

const names = (list) => list.map(({ name }) => name);

test("a change with an etag that no longer holds is refused", async () => {
  const name = await create();
  const { etag } = await client.getExperiment(name);
  const changed = await client.updateExperiment(name, { pinned: "a" }, { ifMatch: etag });
  const stale = { code: "changed_meanwhile", status: 412 };
  await assert.rejects(client.updateExperiment(name, { pinned: null }, { ifMatch: etag }), stale);
  await assert.rejects(client.deleteExperiment(name, { ifMatch: etag }), stale);
  await assert.rejects(client.deleteExperiment(name, { ifMatch: "" }), stale);
  await client.deleteExperiment(name, { ifMatch: changed.etag });
  await assert.rejects(client.getExperiment(name), { code: "unknown_experiment" });
});

test("a name cannot reach another route", async () => {
  const name = await create();
  for (const odd of ["", "..", `${name}/history`, undefined]) {
    await assert.rejects(client.getExperiment(odd), { code: "unknown_experiment" });
  }
  await assert.rejects(client.getExperiment(`${name}?`), { code: "invalid_request" });
});

test("a list is searched, and read whole or by the page", async () => {
  const prefix = randomUUID();
  const all = [0, 1, 2].map((index) => `${prefix}.${index}`);
  await create({ name: all[0], tags: ["x", "y&z"] });
  await create({ name: all[1], tags: ["x"], description: "Tea + Café" });
  await create({ name: all[2] });
  const found = async (query, by = client) =>
    names((await by.listExperiments({ prefix, ...query })).experiments);
  assert.deepEqual(await found({ tag: ["x", "y&z"] }), [all[0]]);
  assert.deepEqual(await found({ search: "+ CAFÉ" }), [all[1]]);
  const { next_cursor } = await client.listExperiments({ prefix, limit: 1 });
  assert.deepEqual(await found({ limit: 1, cursor: next_cursor }), [all[1]]);
  const small = watched((_, address, init) => fetch(address.replace("=1000", "=2"), init));
  assert.deepEqual([await found({}, small.client), small.sent.length], [all, 2]);
});

test("an older agent's list has no unreadable experiments", async () => {
  const pages = [
    { experiments: [{ name: "a" }], next_cursor: "a" },
    { experiments: [{ name: "b" }], next_cursor: null },
  ];
  const older = watched(async () => Response.json(pages.shift()));
  const { experiments, unreadable } = await older.client.listExperiments();
  assert.deepEqual([names(experiments), unreadable], [["a", "b"], []]);
});

test("history and events", async () => {
  const name = await create();
  await client.updateExperiment(name, { finished: "b" });
  assert.deepEqual(names((await client.getHistory(name, { arm: ["b"] })).at(-1).arms), ["b"]);
  const [created, ...rest] = await client.events(name);
  assert.deepEqual([created.type, rest.at(-1).type], ["created", "finished"]);
  assert.deepEqual(await client.events(name, { cursor: created.id }), rest);
  assert.deepEqual(await client.events(name, { limit: 1 }), [created]);
});

test("explain, segments and erasing", async () => {
  const experiment = await create({ context: { country: "category" }, seed: 1 });
  const [unit, context] = [randomUUID(), { country: "DE" }];
  await client.choose({ experiment, unit, context });
  const arms = await client.explain(experiment, { context, eligible: ["b"] });
  assert.equal(arms.find(({ name }) => name === "b").share, 1);
  const [segment] = await client.getSegments(experiment, { by: "country" });
  assert.deepEqual([segment.value, segment.decisions], ["DE", 1]);
  assert.deepEqual(await client.eraseUnit(unit), [experiment]);
});

test("policies, plans and probes", async () => {
  assert(names(await client.listPolicies()).includes("thompson"));
  const even = { alpha: 1, beta: 1 };
  assert.equal((await client.plan({ arms: [even, even], horizon: 1 })).value, 0.5);
  assert.equal((await client.health()).status, "ok");
  assert.equal((await client.readiness()).store, "redis");
  const failing = watched(() => new Response("", { status: 503 }));
  await assert.rejects(failing.client.readiness(), { name: "NoAnswer" });
  assert.equal(failing.sent.length, 1);
});
