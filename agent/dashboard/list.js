// The searchable list of experiments.

import { call } from "./api.js";
import { $, element, reconcile, write } from "./dom.js";
import { plural } from "./format.js";

let firstPage = { experiments: [], next_cursor: null };
let found = firstPage;
let open = null;

export const firstName = () => firstPage.experiments[0]?.name;
export const isPartial = () => firstPage.next_cursor !== null;
const query = () => $("#search").value.trim();

/** Any part of a name matches on the first page; beyond it, the agent searches by prefix. */
export async function loadList(isLatest) {
  const page = await call("GET", "experiments");
  const beyond = page.next_cursor && query();
  const more = beyond ? await call("GET", `experiments?${new URLSearchParams({ prefix: beyond })}`) : page;
  if (!isLatest()) return;
  [firstPage, found] = [page, more];
  showList();
}

/** Marks the open experiment, whose figures are newer than the list's. */
export function markOpen(state) {
  open = state && { ...state, decisions: state.arms.reduce((sum, arm) => sum + arm.decisions, 0) };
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

function updateEntry(entry, { name, arms, decisions }) {
  write($("span", entry), `${plural(arms.length, "arm")} · ${plural(decisions, "decision")}`);
  $("a", entry).ariaCurrent = name === open?.name ? "page" : null;
}
