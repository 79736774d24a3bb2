// The searchable list of experiments.

import { call } from "./api.js";
import { $, element, reconcile, write } from "./dom.js";
import { count, plural } from "./format.js";
import { measureOf } from "./measure.js";
import { total } from "./state.js";

const LISTED = 100;

let known = new Map(); // entries by name, from the start of the agent's list
let whole = false;
let trouble = null;
let open = null;

export const firstName = () => [...known.values()].find(({ code }) => !code)?.name ?? [...known.keys()][0];
export const isPartial = () => !whole;
export const isDamaged = ({ code }) => code === "experiment_damaged";
export const query = () => $("#search").value.trim().toLowerCase();

/** The decisions of an experiment's removed arms. Its state leaves them out, so this is 0 until the list has been read. */
export const departedDecisions = (state) => listedAs(state)?.departed ?? 0;

const listedAs = ({ name, created_at: created }) => (known.get(name)?.created === created ? known.get(name) : null);

function entryOf(experiment, departed) {
  const decisions = total(experiment, "decisions") + departed;
  const parts = [plural(experiment.arms.length, "arm"), plural(decisions, "decision"), ...measureOf(experiment).summary()];
  const { name, created_at: created, finished } = experiment;
  return { name, created, departed, summary: parts.join(" · "), isFinished: Boolean(finished) };
}

/** A page of the list. Its `entries` include those that cannot be read, which have a `code`. */
async function readPage(parameters) {
  const page = await call("GET", `experiments?${new URLSearchParams(parameters)}`);
  const readable = page.experiments.map((one) => entryOf(one, one.decisions - total(one, "decisions")));
  // While agents are upgraded one by one, an older one may answer, with no `unreadable`.
  return { entries: [...readable, ...(page.unreadable ?? [])], next: page.next_cursor };
}

/** Its entry if this experiment alone cannot be read. Its own 503 may look just like an outage's. */
export async function findUnreadable(name) {
  const page = await readPage({ prefix: name, limit: 1 }).catch(() => null);
  return page?.entries.find((one) => one.name === name && one.code);
}

/** Reads the first page, and for a search all the others. */
export async function loadList(isLatest) {
  const read = new Map();
  let cursor = "";
  do {
    const { entries, next } = await readPage({ limit: LISTED, cursor });
    if (!isLatest()) return;
    for (const entry of entries) read.set(entry.name, entry);
    cursor = next;
    // Matches show as they come, but an earlier search's stay until this one has caught up.
    if (!cursor || !query() || read.size >= known.size) [known, whole] = [read, !cursor];
    trouble = null;
    showList();
  } while (cursor && query());
}

export function listFailed(error) {
  trouble = error.message;
  showList();
}

/** Marks the open experiment, whose figures are newer than the list's. */
export function markOpen(state, unreadable) {
  open = state ? entryOf(state, departedDecisions(state)) : unreadable;
  // So that its count does not step back when another experiment is opened.
  if (known.has(open?.name)) known.set(open.name, open);
  showList();
}

export function showList() {
  const byName = (a, b) => (a.name < b.name ? -1 : 1);
  const wanted = query();
  const isMatch = ({ name }) => name.toLowerCase().includes(wanted);
  const matches = [...known.values()].filter(isMatch).sort(byName);
  const shown = new Map(matches.slice(0, LISTED).map((entry) => [entry.name, entry]));
  if (open && isMatch(open)) shown.set(open.name, open);
  reconcile($("#experiments"), [...shown.values()].sort(byName), ({ name }) => name, createEntry, updateEntry);
  write($("#list-note"), note(matches.length, shown.size));
}

function note(matches, shown) {
  if (!query()) return (known.size && !whole) || matches > shown ? "There are more. Search to find them." : "";
  if (trouble && !whole) return `Only ${plural(known.size, "name")} could be searched: ${trouble}.`;
  if (!whole) return `Searching: ${plural(known.size, "name")} so far…`;
  if (matches > shown) return `${count(shown)} of ${count(matches)} matches are listed. Type more of the name.`;
  return shown ? "" : "No experiment matches.";
}

function createEntry({ name }) {
  const parts = [element("b", {}, name), element("small", { className: "ended" }), element("span", { className: "hint" })];
  return element("li", {}, element("a", { href: `#${name}` }, ...parts));
}

function updateEntry(entry, { name, summary, isFinished, code }) {
  const fault = isDamaged({ code }) ? "Damaged" : "Cannot be read";
  write($(".ended", entry), isFinished ? "Finished" : "");
  write($("span", entry), code ? fault : summary);
  $("span", entry).classList.toggle("fault", Boolean(code));
  $("a", entry).ariaCurrent = name === open?.name ? "page" : null;
}
