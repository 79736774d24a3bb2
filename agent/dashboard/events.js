// The timeline: what has happened to the open experiment, newest first.

import { call, pathOf } from "./api.js";
import { $, element, reconcile, write } from "./dom.js";
import { fold, showFolded } from "./folding.js";
import { datedMoment } from "./time-axis.js";

const KEPT = 500; // as by the agent
const FOLDED = { first: 5, noun: "event" };
const ACTORS = new Map([["agent", "by the agent"], ["anonymous", "by a caller with no key"]]);

let events = []; // oldest first

export function resetEvents() {
  events = [];
  fold($("#event-list"));
  $("#more-events").hidden = true;
  write($("#events-note"), "Loading…");
}

/** Asks only for those after the last that it has. */
export async function loadEvents(name, isLatest) {
  const answer = await call("GET", `${pathOf(name)}/events?${new URLSearchParams({ cursor: events.at(-1)?.id ?? "" })}`);
  if (!isLatest()) return;
  // The agent answers a cursor that it does not know with all that it has.
  events = [...new Map([...events, ...answer.events].map((event) => [event.id, event])).values()].slice(-KEPT);
  const list = $("#event-list");
  showFolded(list, $("#more-events"), events.toReversed(), FOLDED,
    (shown) => reconcile(list, shown, ({ id }) => id, (event) => createEvent(event, name)));
  write($("#events-note"), !events.length ? "None so far." : events.length === KEPT ? `Only the latest ${KEPT} are kept.` : "");
}

export function eventsFailed({ message }) {
  write($("#events-note"), `The latest events could not be read: ${message}.`);
}

function createEvent({ time, type, actor, text }, name) {
  const prefix = `${name}: `; // for a chat channel, which shows nothing else
  const item = element("li", {},
    element("i", { className: "dot" }),
    element("p", {}, text.startsWith(prefix) ? text.slice(prefix.length) : text),
    element("span", { className: "hint" },
      element("time", { dateTime: time }, datedMoment(Date.parse(time))), ` ${ACTORS.get(actor) ?? `by the key ${actor}`}`));
  item.dataset.type = type;
  return item;
}
