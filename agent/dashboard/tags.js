// Tags as buttons.

import { element, reconcile } from "./dom.js";

/** A click passes the tag to `act`, and `verb` says what that does. */
export function showTags(parent, tags, verb, act) {
  reconcile(parent, tags, (tag) => tag, (tag) =>
    element("button", { className: "tag", ariaLabel: `${verb} ${tag}`, title: `${verb} ${tag}`, onclick: () => act(tag) }, element("bdi", {}, tag)));
}
