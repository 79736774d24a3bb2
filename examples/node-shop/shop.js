// A one-page shop, rendered on the server, that lets banditd pick its headline.
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { Client } from "banditd-client";

const AGENT = process.env.BANDITD_URL ?? "http://127.0.0.1:8000";
const PORT = process.env.PORT ?? 8080;
const PLAIN_HEADLINE = "Loose-leaf tea";
// With a bundler, the page would import "banditd-client" and the shop need not serve it.
const CLIENT_FILES = new URL("node_modules/banditd-client/dist/esm/", import.meta.url);

const bandit = new Client(AGENT, { key: process.env.BANDITD_KEY, timeoutMs: 1000 });

const escaped = (text) => String(text).replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

async function render(visitor) {
  const { arm, payload, decision_id } = await bandit.choose({
    experiment: "shop-headline",
    unit: visitor,
    fallback: "plain",
    fallback_payload: PLAIN_HEADLINE,
    fallback_on: "any_error",
  });
  return `<!doctype html>
<title>Tea shop</title>
<h1>${escaped(payload ?? arm)}</h1>
<a href="/basket" data-agent="${escaped(AGENT)}" data-decision="${decision_id}">Add to basket</a>
<script type="module">
  import { sendBeacon } from "/client/index.js";
  const buy = document.querySelector("a");
  const { agent, decision } = buy.dataset;
  buy.addEventListener("click", () => sendBeacon(agent, { decision_id: decision, reward: 1 }));
</script>`;
}

async function answer(request, response) {
  const path = request.url.split("?")[0];
  const file = path.match(/^\/client\/(\w+\.js)$/)?.[1];
  const script = file && (await readFile(new URL(file, CLIENT_FILES)).catch(() => null));
  if (script) return response.setHeader("Content-Type", "text/javascript").end(script);
  response.setHeader("Content-Type", "text/html; charset=utf-8");
  if (path === "/basket") return response.end("<h1>In your basket</h1>");
  if (path !== "/") return response.writeHead(404).end(); // the favicon must not count as a visit

  const visitor = request.headers.cookie?.match(/(?:^|; *)visitor=([\w-]+)/)?.[1] ?? randomUUID();
  response.setHeader("Set-Cookie", `visitor=${visitor}; HttpOnly; SameSite=Lax`);
  response.setHeader("Cache-Control", "no-store"); // the page holds one visitor's decision
  response.end(await render(visitor));
}

createServer(answer).listen(PORT, "127.0.0.1", () => {
  console.log(`The shop is listening on http://127.0.0.1:${PORT}`);
});
