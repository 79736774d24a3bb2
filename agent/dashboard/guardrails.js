// Each guardrail's harms, arm by arm beside the control's, and a notice of any breach.

import { amount, plainAmount } from "./amount-format.js";
import { $, element, reconcile, write } from "./dom.js";
import { showFolded } from "./folding.js";
import { change, count, listed, NONE, plural, quoted, rate, setting } from "./format.js";
import { armNamed, breaches } from "./state.js";

const FOLDED = { first: 6, noun: "arm" };
const NAMED = 3; // in the notice

export function showGuardrails(state) {
  const guardrails = state.guardrails ?? [];
  $("#guardrails").hidden = !guardrails.length;
  const create = () => $("#guardrail").content.firstElementChild.cloneNode(true);
  reconcile($("#guardrail-list"), guardrails, ({ name }) => name, create, (part, guardrail) => showGuardrail(part, guardrail, state));
  write($("#breaches"), notice(state));
}

function showGuardrail(part, { name, cap, tolerance }, state) {
  const harmOf = (arm) => arm.harms.find((harm) => harm.name === name);
  const control = harmOf(armNamed(state, state.control));
  const isControl = ({ arm }) => arm.name === state.control;
  // By the harm beyond the control's, since the highest means are those of barely tried arms.
  const excess = ({ harm }) => harm.counted - harm.trials * (control.mean ?? 0);
  const rows = state.arms.map((arm) => ({ arm, harm: harmOf(arm) }))
    .sort((a, b) => isControl(b) - isControl(a) || b.harm.breached - a.harm.breached || excess(b) - excess(a));
  // A harm that either happens or does not reads best as a rate.
  const format = cap === 1 && rows.every(({ harm }) => harm.counted === harm.harmed) ? rate : amount;
  const isReported = rows.some(({ harm }) => harm.harmed);

  write($("h3 bdi", part), name);
  write($("h3 .hint", part), `cap ${plainAmount(cap)} · tolerance ${setting(tolerance)}${isReported ? "" : " · no harm has been reported"}`);
  $("div", part).hidden = !isReported;
  const body = $("tbody", part);
  showFolded(body, $("button", part), rows, FOLDED, (shown) => reconcile(body, shown, ({ arm }) => arm.name, createRow, (row, entry) => {
    const { harm } = entry;
    const [, mean, versus, harmed] = row.cells;
    row.classList.toggle("breached", harm.breached);
    write($(".badge", row), harm.breached ? "Breached" : isControl(entry) ? "Control" : "");
    write(mean, format(harm.mean));
    write(versus, isControl(entry) || !control.mean || harm.mean === null ? NONE : change(harm.mean / control.mean - 1));
    write(harmed, `${count(harm.harmed)} of ${count(harm.trials)}`);
  }));
}

const createRow = ({ arm }) => element("tr", {},
  element("th", { scope: "row" }, element("bdi", {}, arm.name), " ", element("span", { className: "badge" })),
  element("td"), element("td"), element("td"));

function notice(state) {
  const isServed = (arm) => (state.finished ? arm.name === state.finished : arm.active);
  const found = state.arms.filter((arm) => breaches(arm).length).sort((a, b) => isServed(b) - isServed(a));
  const sentences = found.slice(0, NAMED).map((arm) => `${quoted(arm.name)} has breached the guardrail ${listed(breaches(arm).map(quoted))}, ` +
    `and is ${isServed(arm) ? "still served" : arm.active ? "not served" : "paused"}.`);
  if (found.length > NAMED) sentences.push(`See Guardrails for ${plural(found.length - NAMED, "more arm")}.`);
  return sentences.join(" ");
}
