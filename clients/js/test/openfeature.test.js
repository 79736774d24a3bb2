// The agent's OFREP routes, through OpenFeature's own providers.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { OFREPProvider } from "@openfeature/ofrep-provider";
import { OFREPWebProvider } from "@openfeature/ofrep-web-provider";
import { OpenFeature as server } from "@openfeature/server-sdk";
import { OpenFeature as web } from "@openfeature/web-sdk";
import { client, create, key, total, url } from "./agent.js";

const options = { baseUrl: url, headers: [["X-API-Key", key]] };
const showing = (payload, settings) => create({ arms: [{ name: "a", payload }], ...settings });

await server.setProviderAndWait(new OFREPProvider(options));
const flags = server.getClient();
after(() => Promise.all([server.close(), web.close()]));

test("the server provider gets a decision that takes a reward", async () => {
  const name = await showing(null, { context: { country: "category" } });
  const visitor = { targetingKey: "u", country: "DE", plan: "ignored" };
  const { value, variant, reason, flagMetadata } = await flags.getStringDetails(name, "", visitor);
  assert.deepEqual([value, variant, reason], ["a", "a", "SPLIT"]);
  await flags.getStringValue(name, "", visitor);
  await client.observe({ decision_id: flagMetadata.decision_id, reward: 1 });
  const { rows } = await client.readLog(name);
  assert.deepEqual(
    rows.map(({ reward, context }) => ({ reward, context })),
    [{ reward: 1, context: { country: "DE" } }],
  );
});

test("it reads a payload of each type", async () => {
  const visitor = { targetingKey: "u" };
  assert.equal(await flags.getBooleanValue(await showing(false), true, visitor), false);
  assert.equal(await flags.getNumberValue(await showing(2.5), 0, visitor), 2.5);
  assert.deepEqual(await flags.getObjectValue(await showing({ n: 1 }), {}, visitor), { n: 1 });
});

test("it gives the default and the cause of a failure", async () => {
  const name = await showing(null, { context: { size: "number" } });
  for (const [flag, context, cause] of [
    ["missing", { targetingKey: "u" }, "FLAG_NOT_FOUND"],
    [name, {}, "TARGETING_KEY_MISSING"],
    [name, { targetingKey: "u", size: "large" }, "INVALID_CONTEXT"],
  ]) {
    const { value, errorCode } = await flags.getStringDetails(flag, "default", context);
    assert.deepEqual([value, errorCode], ["default", cause]);
  }
});

test("the web provider evaluates the listed experiments and no others", async () => {
  const [first, second] = [await showing("one"), await showing({ n: 2 })];
  const context = { targetingKey: "u", experiments: [first, "missing"] };
  await web.setProviderAndWait(new OFREPWebProvider(options), context);
  const page = web.getClient();
  const { value, flagMetadata } = page.getStringDetails(first, "default");
  assert.equal(value, "one");
  assert.equal(page.getStringDetails("missing", "default").errorCode, "FLAG_NOT_FOUND");
  assert.deepEqual(page.getObjectValue(second, {}), {});
  assert.equal(await total(second, "decisions"), 0);

  await web.setContext({ targetingKey: "u", experiments: [first, second] });
  assert.deepEqual(page.getObjectValue(second, {}), { n: 2 });
  await client.observe({ decision_id: flagMetadata.decision_id, reward: 1 });
  assert.deepEqual([await total(first, "decisions"), await total(first, "successes")], [1, 1]);
});
