// A long list shows its start, and a button shows more.

import { write } from "./dom.js";
import { plural } from "./format.js";

const MORE = 100;

export function fold(list) {
  list.limit = null;
  list.replaceChildren();
}

/** Has `draw` put the `first` of `items` in `list`, and as many more as `button` has been asked for. */
export function showFolded(list, button, items, { first, noun }, draw) {
  const shown = items.slice(0, list.limit ?? first);
  const left = items.length - shown.length;
  draw(shown);
  button.hidden = items.length <= first;
  // It stays once all are shown, since it has the focus.
  write(button, left ? `Show ${plural(Math.min(left, MORE), `more ${noun}`)}` : "Show fewer");
  button.onclick = () => {
    list.limit = left ? shown.length + MORE : null;
    showFolded(list, button, items, { first, noun }, draw);
  };
}
