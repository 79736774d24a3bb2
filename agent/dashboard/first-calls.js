// The commands that a newcomer can paste into a shell.

import { storedKey } from "./api.js";
import { element, reconcile } from "./dom.js";

export function showFirstCalls(list, existing) {
  const experiment = existing ?? "headline";
  const steps = [
    ["Create it.", "experiments", { name: experiment, arms: ["short", "long"] }],
    ["Ask which arm to show.", "choose", { experiment, unit: "visitor-1" }],
    ["Report how it did: 1 for a success, 0 for a failure.", "observe", { experiment, unit: "visitor-1", reward: 1 }],
  ].slice(existing ? 1 : 0);
  reconcile(list, steps, command, (step) => element("li", {}, step[0], element("pre", {}, command(step))));
}

function command([, path, body]) {
  const key = storedKey() ? ' -H "X-API-Key: $BANDITD_ADMIN_KEY"' : "";
  return `curl ${new URL(path, location.href)}${key} \\\n  -d '${JSON.stringify(body)}'`;
}
