// The commands that a newcomer can paste into a shell.

import { storedKey } from "./api.js";
import { element, reconcile } from "./dom.js";
import { measureOf } from "./measure.js";

/** For the experiment whose state is `existing`, or else for a new one. */
export function showFirstCalls(list, existing) {
  const experiment = existing?.name ?? "headline";
  const { firstChoice, firstReward } = measureOf(existing ?? {});
  const [[ask, known, route = "choose"], [report, fields]] = [firstChoice(), firstReward()];
  const steps = [
    ["Create it.", "experiments", { name: experiment, arms: ["short", "long"] }],
    [ask, route, { experiment, unit: "visitor-1", ...known }],
    [report, "observe", { experiment, unit: "visitor-1", ...fields }],
  ].slice(existing ? 1 : 0);
  reconcile(list, steps, (step) => step[0] + command(step), (step) => element("li", {}, step[0], element("pre", {}, command(step))));
}

function command([, path, body]) {
  const key = storedKey() ? ' -H "X-API-Key: $BANDITD_ADMIN_KEY"' : "";
  const json = JSON.stringify(body).replaceAll("'", "\\u0027"); // one in a name would end the shell's quotes
  return `curl ${new URL(path, location.href)}${key} \\\n  -d '${json}'`;
}
