// The list of experiments, a page at a time. The agent does the searching.

import { call } from "./api.js";
import { $, element, reconcile, write } from "./dom.js";
import { count, plural } from "./format.js";
import { filter, offerTags } from "./list-filter.js";
import { measureOf } from "./measure.js";
import { total } from "./state.js";

const LISTED = 100;
const TAGS_LISTED = 4;

let wanted = { query: "", cursors: [""] }; // the filter, and the cursor of each page up to the one to show
let shown = null; // what was `wanted` when `known` was read
let known = new Map(); // that page's entries, by name
let next = null;
let offPage = null; // the open experiment's entry, if the page lacks it
let trouble = null;
let open = null;

export const isDamaged = ({ code }) => code === "experiment_damaged";

/** The decisions of an experiment's removed arms. Its state leaves them out, so this is 0 until the list has been read. */
export function departedDecisions({ name, created_at: created }) {
  return [known.get(name), offPage].find((entry) => entry?.name === name && entry.created === created)?.departed ?? 0;
}

function entryOf(experiment, departed) {
  const decisions = total(experiment, "decisions") + departed;
  const parts = [plural(experiment.arms.length, "arm"), plural(decisions, "decision"), ...measureOf(experiment).summary()];
  const { name, created_at: created, finished, description, tags } = experiment;
  return { name, created, departed, description, tags, summary: parts.join(" · "), isFinished: Boolean(finished) };
}

/** A page of the list. Its `entries` include those that cannot be read, which have a `code`. */
async function readPage(parameters, query = "") {
  const page = await call("GET", `experiments?${new URLSearchParams([...new URLSearchParams(query), ...Object.entries(parameters)])}`);
  const readable = page.experiments.map((one) => entryOf(one, one.decisions - total(one, "decisions")));
  // While agents are upgraded one by one, an older one may answer, with no `unreadable`.
  return { entries: [...readable, ...(page.unreadable ?? [])], next: page.next_cursor };
}

async function readEntry(name) {
  const page = await readPage({ prefix: name, limit: 1 }).catch(() => null);
  return page?.entries.find((one) => one.name === name);
}

/** Its entry if this experiment alone cannot be read. Its own 503 may look just like an outage's. */
export async function findUnreadable(name) {
  const entry = await readEntry(name);
  return entry?.code && entry;
}

/** The experiment to open when the address names none: the first listed, or with no match the first of all. */
export async function findFirst(isLatest) {
  const first = (entries) => (entries.find(({ code }) => !code) ?? entries[0])?.name;
  if (!filter()) await loadList(isLatest);
  else await loadList(isLatest).catch(listFailed);
  if (known.size || !filter()) return first([...known.values()]);
  return first((await readPage({ limit: LISTED })).entries);
}

/** Reads the page that is wanted, and the entry of the experiment `name` if it is not on it. */
export async function loadList(isLatest, name) {
  if (filter() !== wanted.query) wanted = { query: filter(), cursors: [""] };
  const asked = wanted;
  const isWanted = () => isLatest() && asked === wanted && asked.query === filter();
  if (asked !== shown) showList();
  const page = await readPage({ limit: LISTED, cursor: asked.cursors.at(-1) }, asked.query);
  if (!isWanted()) return;
  if (!page.entries.length && asked.cursors.length > 1) {
    turnPage(-1); // its experiments have all gone
    return loadList(isLatest, name);
  }
  if (asked !== shown) $("#experiments").scrollTop = 0;
  offPage = known.get(name) ?? offPage;
  [shown, known, next, trouble] = [asked, new Map(page.entries.map((entry) => [entry.name, entry])), page.next, null];
  showList();
  if (!name || known.has(name)) return;
  const entry = await readEntry(name);
  if (entry && isWanted()) offPage = entry;
}

/** Makes the next page the one that is wanted, or with a `step` of -1 the one before. */
export function turnPage(step) {
  const { query, cursors } = wanted;
  if (step < 0 && cursors.length > 1) wanted = { query, cursors: cursors.slice(0, -1) };
  if (step > 0 && next && shown === wanted) wanted = { query, cursors: [...cursors, next] };
}

/** The link of the first match, unless the list is still that of an earlier search. */
export const firstLink = () => (shown?.query === filter() ? $("#experiments a") : null);

export function listFailed(error) {
  trouble = error.message;
  // What another search found must not pass for this one's matches.
  if (shown !== wanted) [shown, known, next] = [wanted, new Map(), null];
  showList();
}

/** Marks the open experiment, whose figures are newer than the list's. */
export function markOpen(state, unreadable) {
  open = state ? entryOf(state, departedDecisions(state)) : unreadable;
  // So that its count does not step back when another experiment is opened.
  if (known.has(open?.name)) known.set(open.name, open);
  showList();
}

function showList() {
  const number = shown?.cursors.length ?? 1;
  const entries = new Map(known);
  if (open && (known.has(open.name) || (!(shown ?? wanted).query && number === 1))) entries.set(open.name, open);
  const sorted = [...entries.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  reconcile($("#experiments"), sorted, ({ name }) => name, createEntry, updateEntry);
  $("#experiments").ariaBusy = String(shown !== null && shown !== wanted);
  write($("#list-note"), note());
  $("#pages").hidden = number === 1 && !next;
  write($("#pages span"), `Page ${count(number)}`);
  // Not `disabled`, which would drop the focus.
  $("#previous-page").ariaDisabled = String(number === 1);
  $("#next-page").ariaDisabled = String(!next);
}

function note() {
  if (shown !== wanted) return wanted.query ? "Searching…" : "";
  if (trouble) return `The list could not be read: ${trouble}.`;
  return wanted.query && !known.size ? "No experiment matches." : "";
}

function createEntry({ name }) {
  const parts = [
    element("b", {}, name),
    element("small", { className: "ended" }),
    element("p", { className: "description", dir: "auto" }),
    element("span", { className: "hint" }),
  ];
  const tags = element("div", { className: "tags" }, element("div"), element("small", { className: "hint" }));
  return element("li", {}, element("a", { href: `#${name}` }, ...parts), tags);
}

function updateEntry(entry, { name, summary, description = "", tags = [], isFinished, code }) {
  const fault = isDamaged({ code }) ? "Damaged" : "Cannot be read";
  write($(".ended", entry), isFinished ? "Finished" : "");
  write($(".description", entry), description);
  write($("span", entry), code ? fault : summary);
  $("span", entry).classList.toggle("fault", Boolean(code));
  $("a", entry).ariaCurrent = name === open?.name ? "page" : null;
  $(".tags", entry).hidden = !tags.length;
  offerTags($(".tags div", entry), tags.slice(0, TAGS_LISTED));
  write($(".tags small", entry), tags.length > TAGS_LISTED ? `+${tags.length - TAGS_LISTED}` : "");
}
