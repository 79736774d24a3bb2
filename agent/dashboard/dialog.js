// How every form's dialog opens, sends and reports.

import { $, toast, write } from "./dom.js";

/**
 * A refusal is shown inside the dialog, which keeps what was typed. `submit` is also given a way to report a doubt.
 * If it removes the button that opened the dialog, it returns the one that gets the focus instead.
 * The function returned opens it, and passes its argument on to `prepare`. A button that opens it passes itself.
 */
export function dialog(id, prepare, submit) {
  const box = $(`#${id}`);
  const form = $("form", box);
  const teller = (node) => (message) => {
    write(node, message);
    if (message) node.scrollIntoView({ block: "nearest" });
  };
  const [complain, progress] = [teller($(".error", box)), teller($(".progress", box))];
  let busy = false;

  async function open(subject) {
    form.reset();
    complain("");
    box.showModal();
    try {
      await prepare?.(form.elements, subject);
    } catch (error) {
      complain(error.message);
    }
  }

  for (const opener of document.querySelectorAll(`[data-opens=${id}]`)) opener.onclick = () => open(opener);
  $("footer [type=button]", box).onclick = () => box.close();
  // The browser cannot point at a field that is folded away.
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    complain("");
    progress("Sending…");
    try {
      const next = await submit(form.elements, progress);
      box.close();
      next?.focus();
    } catch (error) {
      if (box.open) complain(error.message);
      else toast(`That did not work. ${error.message}`);
    } finally {
      busy = false;
      progress("");
    }
  };
  return open;
}

/** A field that does not apply is disabled too, so that it is not required. */
export function showField(field, applies) {
  field.disabled = field.closest(".field").hidden = !applies;
}

/** Hides the parts of `form` that a ranking does not take. They are disabled too, so that nothing in them is required. */
export function showForRanking(form, isRanking) {
  for (const part of form.querySelectorAll(".not-for-ranking")) part.disabled = part.hidden = isRanking;
}

/** Tells the form of an edit that was made with a button. */
export const edited = (node) => node.dispatchEvent(new Event("input", { bubbles: true }));

export const toPercent = (share) => Number((share * 100).toPrecision(12));
export const fromPercent = (field) => Number((field.valueAsNumber / 100).toPrecision(12));
