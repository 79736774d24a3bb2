import assert from "node:assert/strict";
import { test } from "node:test";
import { client, create, watched } from "./agent.js";

async function logged(decisions, settings) {
  const experiment = await create({ log_units: true, ...settings });
  await client.chooseBatch(Array.from({ length: decisions }, (_, unit) => ({ experiment, unit })));
  return experiment;
}

test("the log is read by the page", async () => {
  const name = await logged(5, { log_size: 3 });
  const first = await client.readLog(name, { limit: 2 });
  const second = await client.readLog(name, { cursor: first.next_cursor });
  const last = await client.readLog(name, { cursor: second.next_cursor });
  const gist = ({ rows, dropped, remaining }) => [rows.map((row) => row.unit), dropped, remaining];
  assert.deepEqual([first, second, last].map(gist), [
    [["2", "3"], 2, 1],
    [["4"], 0, 0],
    [[], 0, 0],
  ]);
});

const BREAKS = {
  "a row is missing": (rows) => rows[0],
  "a row is cut": (rows) => `${rows[0]}\n${rows[1].slice(0, 20)}`,
  "an error stands for the last row": (rows) => `${rows[0]}\n{"error": {}, "cursor": "x.1"}\n`,
};

for (const [cause, broken] of Object.entries(BREAKS)) {
  test(`a page is never returned if ${cause}`, async () => {
    const name = await logged(2);
    const breakFirst = async (count, address, init) => {
      const whole = await fetch(address, init);
      return count > 1 ? whole : new Response(broken((await whole.text()).split("\n")), whole);
    };
    const impatient = watched(breakFirst, { retries: 0 }).client;
    await assert.rejects(impatient.readLog(name), { name: "NoAnswer" });
    assert.deepEqual(await watched(breakFirst).client.readLog(name), await client.readLog(name));
  });
}
