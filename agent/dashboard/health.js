// Is the integration working? "Yes" takes evidence, and not just the absence of a warning.

import { call, pathOf } from "./api.js";
import { count, plural } from "./format.js";
import { departedDecisions } from "./list.js";
import { measureOf } from "./measure.js";
import { spans } from "./series.js";
import { activeArms, rewards, total } from "./state.js";
import { faults } from "./warnings.js";

const DAY_MS = 86400000;
const ENOUGH = 10;
const ENOUGH_LATELY = 3;

const isYoung = (state) => Date.now() - Date.parse(state.created_at) < DAY_MS;

/** How many of its rewards are surely over a day old. */
export async function readOldRewards(state) {
  if (isYoung(state)) return 0;
  const { points } = await call("GET", `${pathOf(state.name)}/history`);
  const dayAgo = Date.parse(points.at(-1).time) - DAY_MS;
  const last = spans(points, state).findLast(({ end }) => end < dayAgo);
  return last ? rewards(state, last.after) : 0;
}

/** The tile's figure, detail and tone. `oldRewards` is null until it has been read. */
export function health(state, oldRewards) {
  if (!state.arms.length) return ["Needs a look", "There are no arms, so each call for one is refused.", "warn"];
  const decisions = total(state, "decisions");
  const hadOthers = departedDecisions(state) > 0;
  const counts = `${plural(decisions, "decision")}${hadOthers ? " of the present arms" : ""}: ${plural(rewards(state), ...noun(state))}, ` +
    `${count(total(state, "pending"))}\u00a0pending, ${count(total(state, "expired"))}\u00a0expired.`;
  const found = activeArms(state).length ? faults(state) : ["Every arm is paused, so each choose is refused."];
  if (found.length) return ["Needs a look", `${found.join(" ")} ${counts}`, "warn"];
  if (state.finished) return ["No longer checked", `Calls are answered, but not counted. It had ${counts}`];
  if (!decisions && !hadOthers) return ["No calls yet", "Waiting for the first decision."];
  const lack = lacking(state);
  if (lack) return ["Too early to tell", `${lack} ${counts}`];
  const old = isYoung(state) ? 0 : oldRewards;
  if (old === null) return ["Checking…", counts];
  const lately = Math.max(0, rewards(state) - old);
  if (lately < ENOUGH_LATELY) return ["Too quiet to tell", `${plural(lately, ...noun(state))} in the last day. ${counts}`];
  return ["Yes", counts, "good"];
}

const noun = (state) => (state.feedback === "explicit" ? ["reward"] : ["success", "successes"]);

function lacking(state) {
  if (!total(state, "successes")) return `No success has been reported${departedDecisions(state) ? " for these arms" : ""}.`;
  if (rewards(state) < ENOUGH) return `It takes ${plural(ENOUGH, ...noun(state))}.`;
  return measureOf(state).suspicion();
}
