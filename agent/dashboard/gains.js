// Each arm's gain over the control, with its interval in figures and as a bar.

import { inkOf } from "./colours.js";
import { $, element, reconcile, write } from "./dom.js";
import { showFolded } from "./folding.js";
import { change, NONE, quoted, setting } from "./format.js";
import { bestFirst } from "./leaders.js";
import { measureOf } from "./measure.js";
import { armNamed } from "./state.js";
import { failuresMissing, incomparable } from "./warnings.js";

const FOLDED = { first: 6, noun: "arm" };
const LEAST_REACH = 1; // an interval may run off the scale only beyond +100%

/** Null while there is none to trust. */
export const gainOf = (state, arm) => (arm.versus_control?.relative == null || failuresMissing(state) ? null : arm.versus_control);
export const toneOf = ({ low, high }) => (low > 0 ? "good" : high < 0 ? "warn" : "");

export function showGains(state, colours) {
  $("#gains").hidden = !state.control || state.arms.length < 2;
  if ($("#gains").hidden) return;
  write($("#gains h2"), `Gain over the control, ${quoted(state.control)}`);
  const list = $("#gain-list");
  showFolded(list, $("#more-gains"), bestFirst(state).filter(({ name }) => name !== state.control), FOLDED, (arms) => {
    const axis = scale(arms.map((arm) => gainOf(state, arm)).filter(Boolean));
    list.style.setProperty("--zero", axis.place(0));
    reconcile(list, arms, ({ name }) => name, createRow, (row, arm) => {
      row.style.setProperty("--colour", inkOf(colours, arm.name));
      updateRow(row, arm, gainOf(state, arm), axis);
    });
  });
  write($("#gains-note"), note(state));
}

/** The gain at which the bars end, and a gain's `place` along them. */
function scale(gains) {
  const reach = Math.max(LEAST_REACH, ...gains.map(({ relative }) => 2 * relative));
  const from = Math.min(0, ...gains.map(({ low }) => low));
  const to = Math.min(reach, Math.max(0, ...gains.map(({ high }) => high)));
  return { to, place: (gain) => `${(100 * (Math.min(gain, to) - from)) / (to - from || 1)}%` };
}

const createRow = ({ name }) => element("li", {},
  element("span", {}, element("bdi", {}, name), " ", element("span", { className: "hint" })),
  element("span", { className: "range", ariaHidden: "true" }, element("i"), element("i", { className: "dot" })),
  element("span", { className: "reading" }, element("b"), " ", element("span", { className: "hint" })));

function updateRow(row, arm, gain, { to, place }) {
  const [label, range, reading] = row.children;
  write($(".hint", label), arm.dropped_by ? "dropped" : arm.active ? "" : "paused");
  write($("b", reading), gain ? change(gain.relative) : NONE);
  write($(".hint", reading), gain ? `${change(gain.low)} to ${change(gain.high)}` : "");
  reading.dataset.tone = gain ? toneOf(gain) : "";
  range.classList.toggle("blank", !gain);
  range.classList.toggle("cut", gain?.high > to);
  if (gain) for (const part of ["low", "relative", "high"]) range.style.setProperty(`--${part}`, place(gain[part]));
}

function note(state) {
  if (incomparable(state)) return "None is given, since the arms have different visitors. See the warning above.";
  if (failuresMissing(state)) return measureOf(state).unreported.sure;
  if (!state.arms.some((arm) => gainOf(state, arm))) return "Nothing to compare so far: it takes successes of the control, at a time when the other arm is served too.";
  const { noun } = measureOf(state);
  if (state.context) return `The model's estimate of each arm's ${noun} against the control's, if each were shown to all, and where it likely lies.`;
  return [
    `Each arm's ${noun} against the control's, with a ${setting(state.confidence)} interval. One that crosses the line allows for no gain at all.`,
    armNamed(state, state.control).dropped_by ? "The figures stopped when the control was dropped."
      : state.arms.some((arm) => arm.dropped_by) && "A dropped arm's figure stopped at its drop.",
  ].filter(Boolean).join(" ");
}
