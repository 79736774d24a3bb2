// For the table of outages: each line of input is a list of calls, and each line of output says
// how they ended.
import { createInterface } from "node:readline";
import { BanditdError, Client } from "banditd-client";

function outcome(result) {
  if (Array.isArray(result)) return [...new Set(result.map(outcome))].sort().join(" ");
  if (result instanceof BanditdError) return result.code ?? result.name;
  return result?.fallback ? "fallback" : "ok";
}

function attempt([url, method, argument, seconds]) {
  const client = new Client(url, { onFallback() {} });
  const name = method.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const changes = name === "updateExperiment" ? [{}] : [];
  return client[name](argument, ...changes, { timeoutMs: seconds * 1000 }).then(outcome, (error) =>
    error instanceof BanditdError ? outcome(error) : String(error),
  );
}

for await (const line of createInterface(process.stdin)) {
  console.log(JSON.stringify(await Promise.all(JSON.parse(line).map(attempt))));
}
