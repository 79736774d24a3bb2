// The form that asks what one visitor would get. It makes no decision.

import { call, pathOf } from "./api.js";
import { inkOf } from "./colours.js";
import { featuresOf } from "./context-measure.js";
import { $, element, reconcile, write } from "./dom.js";
import { fold, showFolded } from "./folding.js";
import { belief, chance, count, NONE, plural, quoted } from "./format.js";
import { CHARTED } from "./leaders.js";
import { measureOf } from "./measure.js";
import { activeArms } from "./state.js";
import { failuresMissing } from "./warnings.js";

const FOLDED = { first: CHARTED, noun: "arm" };

// For each type of feature: its field, and how to read what was typed there.
const FIELDS = {
  category: { properties: () => ({ dir: "auto", autocapitalize: "off" }), read: (text) => text },
  number: { properties: () => ({ type: "number", step: "any" }), read: Number },
  vector: { properties: ({ size }) => ({ placeholder: plural(size, "number") }), read: readVector },
};

let state;
let colours;
let answer = null;
let turn = 0;

export function resetExplain() {
  forgetExplanation();
  $("#visitor").replaceChildren();
}

export function showExplain(next, nextColours) {
  [state, colours] = [next, nextColours];
  reconcile($("#visitor"), featuresOf(state), ({ name }) => name, createField);
  if (answer) draw();
}

/** Offers a category's known values, since a misspelt one is just a new value to the agent. */
export function suggestValues(name, segments) {
  const field = [...$("#visitor").children].find(({ key }) => key === name);
  if (field?.feature.type !== "category") return;
  const values = segments.filter(({ value, other }) => value !== null && !other).map(({ value }) => String(value));
  reconcile($("datalist", field), values.sort(), String, (value) => element("option", { value }));
}

function createField(feature) {
  const input = element("input", { autocomplete: "off", spellcheck: false, ...FIELDS[feature.type].properties(feature) });
  const known = element("datalist", { id: `values-${$("#visitor").children.length}` });
  if (feature.type === "category") input.setAttribute("list", known.id);
  return element("label", { feature }, element("bdi", {}, feature.name), input, known);
}

function readVector(text, { name, size }) {
  const parts = text.replace(/^\s*\[|\]\s*$/g, "").split(/[\s,]+/).filter(Boolean);
  const wrong = parts.find((part) => !Number.isFinite(Number(part)));
  if (wrong) throw new Error(`${quoted(name)} takes numbers, and ${quoted(wrong)} is not one.`);
  if (parts.length !== size) throw new Error(`${quoted(name)} takes ${plural(size, "number")}, not ${count(parts.length)}.`);
  return parts.map(Number);
}

function typedContext() {
  const filled = [...$("#visitor").children].map((field) => [field.feature, $("input", field).value]).filter(([, text]) => text);
  return Object.fromEntries(filled.map(([feature, text]) => [feature.name, FIELDS[feature.type].read(text, feature)]));
}

/** An answer, or one on its way, is only about what the fields held when it was asked for. */
export function forgetExplanation() {
  turn += 1;
  answer = null;
  $("#explained").hidden = true;
  fold($("#explained-rows"));
  write($("#explain .error"), "");
  write($("#asked"), "");
}

$("#explain form").oninput = forgetExplanation;
$("#explain form").onsubmit = async (event) => {
  event.preventDefault();
  forgetExplanation();
  const mine = turn;
  write($("#asked"), "Asking…");
  try {
    const { arms } = await call("POST", `${pathOf(state.name)}/explain`, { context: typedContext() }).catch(({ message }) => {
      throw new Error(`That did not work: ${message}.`);
    });
    if (mine !== turn) return;
    answer = { arms: arms.sort((a, b) => b.share - a.share), state };
    write($("#asked"), `As of ${new Date().toLocaleTimeString()}`);
    draw();
  } catch (error) {
    if (mine !== turn) return;
    write($("#asked"), "");
    write($("#explain .error"), error.message);
  }
};

function draw() {
  const { noun, format, isEstimated } = measureOf(answer.state);
  const known = isEstimated() && !failuresMissing(answer.state);
  const rivals = activeArms(answer.state).map(({ name }) => name);
  const update = (row, { name, share, belief: { mean, low, high, probability_best: best } }) => {
    row.style.setProperty("--colour", inkOf(colours, name));
    write(row.cells[1], chance(share));
    write($("span", row.cells[2]), known ? format(mean) : NONE);
    write($(".hint", row.cells[2]), known ? `${format(low)} – ${format(high)}` : "");
    write(row.cells[3], known && rivals.length > 1 && rivals.includes(name) ? belief(best) : NONE);
  };
  write($("#expected"), `Estimated ${noun}`);
  $("#explained").hidden = false;
  showFolded($("#explained-rows"), $("#more-explained"), answer.arms, FOLDED,
    (shown) => reconcile($("#explained-rows"), shown, ({ name }) => name, createRow, update));
}

const createRow = ({ name }) => element("tr", {},
  element("th", { scope: "row" }, element("div", { className: "swatch" }, element("bdi", {}, name))),
  element("td", { className: "lead" }),
  element("td", {}, element("span"), " ", element("span", { className: "hint" })),
  element("td"));
