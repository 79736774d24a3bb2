// What tests/clients/outages.toml does not cover, since it is particular to this client.
import assert from "node:assert/strict";
import { getEventListeners, once } from "node:events";
import { test } from "node:test";
import { Client, sendBeacon } from "banditd-client";
import { client, create, total, url, watched } from "./agent.js";

const REQUEST = { experiment: "e", unit: "u" };
const busy = (wait) =>
  new Response('{"error": {"code": "overloaded", "message": "busy"}}', {
    status: 503,
    headers: { "retry-after": wait },
  });

test("one deadline covers every try", async (t) => {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const slow = () => {
    now += 6000;
    return busy("0");
  };
  const { client, sent } = watched(slow, { retries: 9, timeoutMs: 10_000 });
  await assert.rejects(client.choose(REQUEST), { code: "overloaded" });
  assert.equal(sent.length, 2);
});

test("a Retry-After may be a date", async () => {
  const { client, sent } = watched(() => busy(new Date(Date.now() + 3_600_000).toUTCString()));
  await assert.rejects(client.choose(REQUEST), (error) => error.retryAfterMs > 3_000_000);
  assert.equal(sent.length, 1);
});

test("the caller's signal ends a request or a pause, with no fallback", async () => {
  const hang = (_, __, { signal }) => once(signal, "abort").then(() => signal.throwIfAborted());
  for (const answer of [hang, () => busy("20")]) {
    const controller = new AbortController();
    const { client, sent } = watched(answer);
    const request = { ...REQUEST, fallback: "a", fallback_on: "any_error" };
    const call = client.choose(request, { signal: controller.signal });
    setTimeout(() => controller.abort(new Error("the visitor left")), 20);
    await assert.rejects(call, /the visitor left/);
    assert.deepEqual([sent.length, getEventListeners(controller.signal, "abort")], [1, []]);
  }
});

test("a failure that does not say when it came is not retried without a unit", async () => {
  const { client, sent } = watched(() => Promise.reject(new TypeError("Failed to fetch")));
  await assert.rejects(client.choose({ experiment: "e" }), { name: "NoAnswer" });
  assert.equal(sent.length, 1);
});

test("a login in the URL goes to the proxy, and into no message", async () => {
  let seen;
  const fetch = async (address, { headers }) => {
    seen = [address, headers.get("authorization"), headers.get("x-api-key")];
    throw new Error("down");
  };
  const proxied = new Client("http://me:s%C3%A9cret@127.0.0.1:1/bandit/", { key: "k\n", fetch });
  await assert.rejects(proxied.health(), ({ message }) => !message.includes("cret"));
  const login = `Basic ${Buffer.from("me:sécret").toString("base64")}`;
  assert.deepEqual(seen, ["http://127.0.0.1:1/bandit/healthz", login, "k"]);
});

test("bad options are refused at once", async () => {
  for (const address of ["localhost:8000", "", undefined]) {
    assert.throws(() => new Client(address), /must look like/);
  }
  assert.throws(() => new Client(url, { key: "a\nb" }), /printable/);
  assert.throws(() => new Client(url, { retries: Number.NaN }), RangeError);
  assert.throws(() => new Client(url, { timeoutMs: 0 }), RangeError);
  await assert.rejects(client.health({ timeoutMs: Number.NaN }), { code: "invalid_request" });
  const request = { experiment: await create(), fallback: "a", fallback_on: "any_error" };
  assert((await client.choose(request, { timeoutMs: 0 })).fallback);
});

test("where there are no beacons, a click is fetched", async (t) => {
  const experiment = await create({ public_observe: true });
  const { decision_id } = await client.choose({ experiment });
  const { mock } = t.mock.method(globalThis, "fetch");
  sendBeacon(url, { decision_id: `fallback-${"0".repeat(32)}`, reward: 1 });
  sendBeacon(`${url}/`, { decision_id, reward: 1 });
  assert.equal(mock.calls.length, 1);
  await mock.calls[0].result;
  assert.equal(await total(experiment, "successes"), 1);
});
