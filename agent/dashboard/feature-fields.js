// The rows in which a form declares features.

import { edited } from "./dialog.js";
import { $ } from "./dom.js";
import { quoted } from "./format.js";

export const hasFeatures = (form) => $(".declared ul", form).children.length > 0;

/** Empties the `.declared` part of `form`, and gives it `rows` blank ones. */
export function startFeatureFields(form, rows = 0) {
  const [list, add] = [$(".declared ul", form), $(".declared > button", form)];
  list.replaceChildren();
  add.onclick = () => addRow(list, add);
  for (let k = 0; k < rows; k += 1) addRow(list, add);
}

function addRow(list, add) {
  const row = list.appendChild($("#feature-row").content.firstElementChild.cloneNode(true));
  const [name, type, size, remove] = row.children;
  type.onchange = () => {
    size.disabled = size.hidden = type.value !== "vector";
  };
  remove.onclick = () => {
    row.remove();
    edited(list);
    add.focus();
  };
  edited(list);
  name.focus();
}

/** The setting `context` for the rows of `form`, or undefined if it has none. `taken` are the names in use. */
export function declaredFeatures(form, taken = []) {
  const declared = new Map();
  for (const { children: [field, type, size] } of $(".declared ul", form).children) {
    const name = field.value.trim();
    if (!name) throw new Error("A feature needs a name.");
    if (declared.has(name) || taken.includes(name)) throw new Error(`There is already a feature ${quoted(name)}.`);
    declared.set(name, size.disabled ? type.value : { type: type.value, size: size.valueAsNumber });
  }
  return declared.size ? Object.fromEntries(declared) : undefined;
}
