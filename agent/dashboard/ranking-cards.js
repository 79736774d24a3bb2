// The cards that only an experiment with positions has: the present ranking, and how much each position is seen.

import { inkOf } from "./colours.js";
import { $, element, reconcile, write } from "./dom.js";
import { count, plural, rate } from "./format.js";
import { bestFirst } from "./leaders.js";
import { measureOf } from "./measure.js";
import { activeArms } from "./state.js";
import { failuresMissing } from "./warnings.js";

const percent = (ratio) => (ratio < 0.005 ? "<1%" : `${count(100 * ratio)}%`);

export function showRanking(state, colours) {
  $("#ranking").hidden = !state.positions;
  if (!state.positions) return;
  showOrder(state, colours);
  showExposure(state);
}

function showOrder(state, colours) {
  const obstacle = whyNoOrder(state);
  const top = obstacle ? [] : bestFirst(state).filter((arm) => arm.active).slice(0, state.positions);
  write($("#order .summary"), obstacle);
  reconcile($("#order ol"), top, ({ key }) => key, createPlace, (row, { name, decisions, belief }) => {
    row.style.setProperty("--colour", inkOf(colours, name));
    write($(".badge", row), decisions ? "" : "Untried");
    write($(".reading b", row), rate(belief.mean));
    write($(".reading .hint", row), `${rate(belief.low)} to ${rate(belief.high)}`);
  });
  write($("#order > .hint"), obstacle ? "" : [
    "Each figure is the arm's rate if it stood at the top, and where that likely lies.",
    state.policy.name === "random" ? "The policy random does not use this order." : "The lists served vary, to try arms that might be better, so a new arm may often come first.",
    top.length < state.positions && `With ${plural(top.length, "active arm")}, they are shorter than ${state.positions}.`,
  ].filter(Boolean).join(" "));
}

function whyNoOrder(state) {
  const { isEstimated, unreported } = measureOf(state);
  if (!activeArms(state).length) return "There is no active arm to rank.";
  if (failuresMissing(state)) return unreported.leader;
  return isEstimated() ? "" : "None yet: no arm has had a success.";
}

const createReading = () => element("span", { className: "reading" }, element("b"), " ", element("span", { className: "hint" }));

const createPlace = ({ name }) => element("li", {},
  element("span", { className: "swatch" }, element("span", {}, element("bdi", {}, name), " ", element("span", { className: "badge" }))),
  createReading());

function showExposure(state) {
  const known = !failuresMissing(state);
  const places = state.exposure.map((mean, k) => ({ position: k + 1, mean, low: state.exposure_intervals[k][0], high: state.exposure_intervals[k][1] }));
  // A barely tried position has a vast interval, which would squeeze the others.
  const end = Math.max(...state.exposure);
  write($("#exposure .summary"), known ? effect(places) : measureOf(state).unreported.sure);
  $("#exposure > .hint").hidden = !known;
  reconcile($("#exposure ol"), known ? places : [], ({ position }) => position, createExposure, (row, place) => {
    for (const part of ["low", "mean", "high"]) row.style.setProperty(`--${part}`, `${100 * Math.min(1, place[part] / end)}%`);
    write($(".reading b", row), percent(place.mean));
    write($(".reading .hint", row), place.position === 1 ? "by definition" : `${percent(place.low)} to ${percent(place.high)}`);
  });
}

function effect(places) {
  const last = places.findLast(({ low, high }) => high < 1 || low > 1);
  if (!last) return "So far, no position is shown to differ from the top.";
  return `At position ${last.position}, an arm gets about ${percent(last.mean)} of the successes that it would get at the top.`;
}

const createExposure = () => element("li", {},
  element("span", { className: "seen", ariaHidden: "true" }, element("i"), element("i")),
  createReading());
