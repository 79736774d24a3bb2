// The searchable list of experiments.

import { call } from "./api.js";
import { $, element, reconcile, write } from "./dom.js";
import { plural } from "./format.js";

let firstPage = { experiments: [], next_cursor: null };
let found = firstPage;
let open = null;

export const firstName = () => firstPage.experiments[0]?.name;
export const isPartial = () => firstPage.next_cursor !== null;
export const isDamaged = ({ code }) => code === "experiment_damaged";
const query = () => $("#search").value.trim();

/** A page of the list. Its `experiments` include those that cannot be read, which have a `code`. */
async function readPage(parameters) {
  const page = await call("GET", `experiments?${new URLSearchParams(parameters)}`);
  // While agents are upgraded one by one, an older one may answer, with no `unreadable`.
  return { ...page, experiments: [...page.experiments, ...(page.unreadable ?? [])] };
}

/** Its entry if this experiment alone cannot be read. Its own 503 may look just like an outage's. */
export async function findUnreadable(name) {
  const page = await readPage({ prefix: name, limit: 1 }).catch(() => null);
  return page?.experiments.find((one) => one.name === name && one.code);
}

/** Any part of a name matches on the first page; beyond it, the agent searches by prefix. */
export async function loadList(isLatest) {
  const page = await readPage({});
  const beyond = page.next_cursor && query();
  const more = beyond ? await readPage({ prefix: beyond }) : page;
  if (!isLatest()) return;
  [firstPage, found] = [page, more];
  showList();
}

/** Marks the open experiment, whose figures are newer than the list's. */
export function markOpen(state, unreadable) {
  open = state ? { ...state, decisions: state.arms.reduce((sum, arm) => sum + arm.decisions, 0) } : unreadable;
  // So that its count does not step back when another experiment is opened.
  for (const page of [firstPage, found]) {
    page.experiments = page.experiments.map((one) => (one.name === open?.name ? open : one));
  }
  showList();
}

export function showList() {
  const known = new Map([...firstPage.experiments, ...found.experiments].map((one) => [one.name, one]));
  if (open) known.set(open.name, open);
  const matches = [...known.values()]
    .filter(({ name }) => name.toLowerCase().includes(query().toLowerCase()))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  reconcile($("#experiments"), matches, ({ name }) => name, createEntry, updateEntry);
  let note = query() && !matches.length ? "No experiment matches." : "";
  if (found.next_cursor) note = "There are more. Type the start of a name to find it.";
  write($("#list-note"), note);
}

function createEntry({ name }) {
  const parts = [element("b", {}, name), element("span", { className: "hint" })];
  return element("li", {}, element("a", { href: `#${name}`, title: name }, ...parts));
}

function updateEntry(entry, { name, arms, decisions, code }) {
  const fault = isDamaged({ code }) ? "Damaged" : "Cannot be read";
  write($("span", entry), code ? fault : `${plural(arms.length, "arm")} · ${plural(decisions, "decision")}`);
  $("span", entry).classList.toggle("fault", Boolean(code));
  $("a", entry).ariaCurrent = name === open?.name ? "page" : null;
}
