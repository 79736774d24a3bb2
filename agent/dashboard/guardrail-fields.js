// The rows in which a form sets guardrails.

import { edited, fromPercent, toPercent } from "./dialog.js";
import { $ } from "./dom.js";
import { quoted } from "./format.js";

const MOST = 5;

const rowsOf = (form) => [...$(".guarded ul", form).children];
export const hasGuardrails = (form) => rowsOf(form).length > 0;

export function startGuardrailFields(form, guardrails) {
  const [list, add] = [$(".guarded ul", form), $(".guarded > button", form)];
  list.replaceChildren();
  add.hidden = false;
  for (const guardrail of guardrails) addRow(list, add, guardrail);
  add.onclick = () => {
    $("input", addRow(list, add)).focus();
    edited(list);
  };
}

/** The rows as they stand, valid or not: what is `typed` in them, and a way to `restore` them. */
export function guardrailRows(form) {
  const rows = rowsOf(form);
  return {
    typed: rows.map((row) => [...row.querySelectorAll("input")].map(({ value }) => value)),
    restore() {
      $(".guarded ul", form).replaceChildren(...rows);
      $(".guarded > button", form).hidden = rows.length >= MOST;
    },
  };
}

function addRow(list, add, guardrail) {
  const row = list.appendChild($("#guardrail-row").content.firstElementChild.cloneNode(true));
  const [name, cap, tolerance] = row.querySelectorAll("input");
  if (guardrail) [name.defaultValue, cap.value, tolerance.value] = [guardrail.name, guardrail.cap, toPercent(guardrail.tolerance)];
  add.hidden = list.children.length >= MOST;
  $("button", row).onclick = () => {
    row.remove();
    add.hidden = false;
    edited(list);
    add.focus();
  };
  return row;
}

/** The setting `guardrails` for the rows of `form`. */
export function guardrailsOf(form) {
  const names = new Set();
  return rowsOf(form).map((row) => {
    const [field, cap, tolerance] = row.querySelectorAll("input");
    // The application sends the name that is stored, spaces and all.
    const name = field.value === field.defaultValue ? field.value : field.value.trim();
    if (!name) throw new Error("A guardrail needs a name.");
    if (names.has(name)) throw new Error(`There is already a guardrail ${quoted(name)}.`);
    names.add(name);
    return { name, cap: cap.valueAsNumber, tolerance: fromPercent(tolerance) };
  });
}
