// A dialog that changes the open experiment. If another change came first, it says which, and offers to go on.

import { Attempt, Conflict } from "./attempt.js";
import { dialog } from "./dialog.js";
import { $, element, write } from "./dom.js";

/**
 * As `dialog`, but `submit` is also given the `Attempt` that began when it opened.
 * `catchUp` is given the newer state after a conflict, and must keep what was typed.
 */
export function changeDialog(page, id, { prepare, submit, catchUp }) {
  const go = $(`#${id} .primary`);
  const label = go.textContent;
  const list = element("ul", { className: "conflict", ariaLabel: "What has changed" });
  $(`#${id} .error`).after(list);
  // Going on is deliberate, which the second half of a double click or a key held down is not.
  go.onclick = (event) => {
    if (event.detail > 1 && list.children.length) event.preventDefault();
  };
  go.form.onkeydown = (event) => {
    if (event.repeat && event.key === "Enter" && list.children.length) event.preventDefault();
  };
  let attempt;

  return dialog(id, (fields, subject) => {
    attempt = new Attempt(page);
    list.replaceChildren();
    write(go, label);
    return prepare(fields, subject);
  }, async (fields, onDoubt) => {
    const sent = attempt;
    list.replaceChildren();
    try {
      return await submit(fields, onDoubt, sent);
    } catch (error) {
      if (error instanceof Conflict && sent === attempt) {
        catchUp?.(attempt.seen, fields);
        showConflict($(`#${id}`), error);
        write(go, `${label} anyway`);
      }
      throw error;
    }
  });
}

export function showConflict(box, { message, lines }) {
  const list = $(".conflict", box);
  write($(".error", box), message);
  list.replaceChildren(...lines.map((line) => element("li", {}, line)));
  list.scrollIntoView({ block: "nearest" });
}
