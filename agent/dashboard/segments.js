// Who gets which arm: for each value of one feature, the split of its traffic and each arm's results.

import { isLocked } from "./access.js";
import { pathOf, request } from "./api.js";
import { inkOf } from "./colours.js";
import { $, element, reconcile, write } from "./dom.js";
import { byWorth } from "./features.js";
import { fold, showFolded } from "./folding.js";
import { chance, plural } from "./format.js";
import { CHARTED } from "./leaders.js";
import { measureOf } from "./measure.js";
import { poll } from "./polling.js";
import { total } from "./state.js";
import { failuresMissing } from "./warnings.js";

const EVERY_MS = 10000;
const SEGMENTS = { first: 10, noun: "value" };
const LONG_VALUE = 40;
const ARMS = { first: CHARTED, noun: "arm" };

let state = null;
let colours;
let segments = null;
let readAt = null; // the counts that the state had when `segments` was asked for
let trouble = "";
let listener;

/** `listen(feature, segments)` is told of each answer. */
export function onSegments(listen) {
  listener = listen;
}

const counts = () => JSON.stringify(state.arms.map((arm) => [arm.decisions, arm.successes, arm.failures, arm.amount?.counted]));

// A category may be a long integer, such as an id, which parsing would round.
const asWritten = (key, value, token) => (key === "value" && typeof value === "number" ? token?.source ?? value : value);

const refresh = poll(EVERY_MS, async (isLatest) => {
  const by = $("#by").value;
  if (!state || !by || isLocked() || counts() === readAt) return;
  const asked = counts();
  const response = await request("GET", `${pathOf(state.name)}/segments?${new URLSearchParams({ by })}`);
  const answer = JSON.parse(await response.text(), asWritten);
  if (!isLatest()) return;
  [segments, readAt, trouble] = [answer.segments, asked, ""];
  listener(by, segments);
  draw();
}, ({ message }) => {
  trouble = `${segments ? "These figures are old. " : ""}The segments could not be read: ${message}.`;
  draw();
});

function startAgain() {
  [segments, readAt, trouble] = [null, null, ""];
  $("#find-value").value = "";
  fold($("#segment-list"));
  refresh();
}

export function rereadSegments() {
  [segments, readAt] = [null, null];
  refresh();
}

export function resetSegments() {
  state = null;
  $("#by").replaceChildren();
  startAgain();
}

export function showSegments(next, nextColours) {
  const wasIdle = !state || !total(state, "decisions");
  [state, colours] = [next, nextColours];
  const before = $("#by").value;
  const offered = ({ type }) => type !== "vector";
  reconcile($("#by"), state.features.filter(offered), ({ name }) => name, ({ name }) => new Option(name, name));
  // Only at first: what someone is reading must not change under them.
  if (!before) $("#by").value = byWorth(state).find(offered)?.name ?? "";
  if (wasIdle || !before) refresh();
  draw();
}

$("#by").onchange = () => {
  startAgain();
  draw();
};
$("#find-value").oninput = draw;

/** The agent's own two segments are set apart by style, since a value may be spelt like either. */
function labelOf({ value, other }) {
  if (other) return { text: "Rarer values", isAside: true };
  if (value === null) return { text: "Not sent", isAside: true };
  return String(value).trim() ? { text: String(value) } : { text: `Blank: “${value}”`, isAside: true };
}

function draw() {
  const used = (segments ?? []).filter(({ decisions }) => decisions);
  // The rare and the missing come last, but may be most of the traffic, which the fold must not hide.
  if (used.length > SEGMENTS.first) used.sort((a, b) => b.decisions - a.decisions);
  const query = $("#find-value").value.trim().toLowerCase();
  const matches = used.filter((segment) => labelOf(segment).text.toLowerCase().includes(query));
  const measure = measureOf(state);
  // A range's ends move with the traffic, so it is known by its place.
  const keyOf = (segment) => ("low" in segment ? used.indexOf(segment) : JSON.stringify([segment.value, segment.other]));
  showFolded($("#segment-list"), $("#more-segments"), matches, SEGMENTS,
    (shown) => reconcile($("#segment-list"), shown, keyOf, createSegment, (item, segment) => updateSegment(item, segment, measure)));
  write($("#segments h2"), `Who ${state.finished ? "got" : "gets"} which arm?`);
  $("#by").parentNode.hidden = !$("#by").length;
  $("#find-value").hidden = used.length <= SEGMENTS.first && !query;
  write($("#segments .error"), trouble);
  write($("#no-segments"), matches.length || trouble ? "" : whyNone(used));
  write($("#segments-note"), matches.length ? note(measure) : "");
}

function whyNone(used) {
  if (!$("#by").length) return "Only a category or a number makes segments, and every feature here is a vector.";
  if (!segments) return "Loading…";
  return used.length ? "No value matches." : "No decisions yet.";
}

const note = ({ noun }) => [
  state.finished ? "All decisions until the finish." : "All decisions so far, so a split lags behind what is served now.",
  state.features.length > 1 && `Within a segment the arms still see visitors who differ in the other features, which can tilt their ${noun}s.`,
  state.feedback === "successes_only" && "A decision that is still waiting counts as earning nothing.",
].filter(Boolean).join(" ");

function createSegment() {
  return element("li", {},
    element("h3", {}, element("bdi"), element("span", { className: "hint" })),
    element("div", {},
      element("div", { className: "split", ariaHidden: "true" }),
      element("ul"),
      element("button", { className: "quiet" })));
}

function updateSegment(item, segment, measure) {
  const areMany = state.arms.length > CHARTED;
  const arms = areMany ? segment.arms.filter(({ decisions }) => decisions).sort((a, b) => b.decisions - a.decisions) : segment.arms;
  const byName = ({ name }) => name;
  const { text, isAside = false } = labelOf(segment);
  write($("h3 bdi", item), text);
  item.classList.toggle("long", text.length > LONG_VALUE);
  $("h3 bdi", item).classList.toggle("aside", isAside);
  write($("h3 .hint", item), plural(segment.decisions, "decision"));
  showFolded($("ul", item), $("button", item), arms, ARMS, (shown) => {
    reconcile($(".split", item), shown, byName, () => element("i"), (part, { name, decisions }) => {
      part.style.width = `${(100 * decisions) / segment.decisions}%`;
      part.style.setProperty("--colour", inkOf(colours, name));
    });
    reconcile($("ul", item), shown, byName, createArm, (entry, arm) => {
      entry.style.setProperty("--colour", inkOf(colours, arm.name));
      write($(".verb", entry), state.finished ? " got\u00a0" : " gets\u00a0");
      write($("b", entry), chance(arm.decisions / segment.decisions));
      write($(".hint", entry), results(arm, measure));
    });
  });
}

const createArm = ({ name }) => element("li", { className: "swatch" },
  element("span", {}, element("bdi", {}, name), element("span", { className: "verb" }), element("b"), element("span", { className: "hint" })));

function results(arm, measure) {
  // A silence is counted later than a success, so the settled decisions alone would flatter every arm.
  const trials = state.feedback === "explicit" ? arm.successes + arm.failures : arm.decisions;
  if (!trials) return "No results yet";
  return failuresMissing(state) ? plural(arm.successes, "success", "successes") : measure.results(arm, trials);
}
