// Follows the experiment named after the # in the address, and keeps the page up to date.

import { showAnswers, showWarnings } from "./answers.js";
import { call, pathOf } from "./api.js";
import { showDensities, showHistory } from "./charts.js";
import { failed, heard, isLocked, unlock } from "./connection.js";
import { $, toast, write } from "./dom.js";
import { downloadLog } from "./download.js";
import { showFirstCalls } from "./first-calls.js";
import { installForms } from "./forms.js";
import { findUnreadable, firstName, isDamaged, isPartial, loadList, markOpen, showList } from "./list.js";
import { poll } from "./polling.js";
import { assignColours } from "./ranking.js";
import { Table } from "./table.js";

const STATE_MS = 2000;
const HISTORY_MS = 10000;
const LIST_MS = 15000;
const TYPING_MS = 250;

let state = null;
let colours = new Map();
let points = [];
const table = new Table(steer);
const selected = () => location.hash.slice(1);

const refreshState = poll(STATE_MS, async (isLatest) => {
  if (isLocked()) return;
  try {
    if (!selected()) {
      await loadList(isLatest);
      if (!isLatest()) return;
      if (!firstName()) return showEmpty();
      history.replaceState(null, "", `#${firstName()}`);
    }
    const next = await call("GET", pathOf(selected()));
    if (isLatest()) show(next);
  } catch (error) {
    const unreadable = error.status === 503 && selected() && await findUnreadable(selected());
    if (!isLatest()) return;
    if (unreadable) showUnreadable(unreadable);
    else if (error.status === 404 || error.status === 422) showMissing();
    else failed(error);
  }
});

const refreshHistory = poll(HISTORY_MS, async (isLatest) => {
  if (!state || isLocked()) return;
  const query = new URLSearchParams([...colours.keys()].map((name) => ["arm", name]));
  const answer = await call("GET", `${pathOf(state.name)}/history?${query}`).catch(() => null);
  if (!isLatest()) return;
  points = answer?.points ?? [];
  showHistory(points, colours, answer ? undefined : "The history could not be read");
});

const refreshList = poll(LIST_MS, async (isLatest) => {
  // A failure here is also the state's, whose poll reports it.
  if (selected() && !isLocked()) await loadList(isLatest).catch(() => {});
});

function show(next) {
  const fresh = next.name !== state?.name || next.created_at !== state.created_at;
  if (fresh) {
    [colours, points] = [new Map(), []];
    table.reset();
  }
  state = next;
  colours = assignColours(state, colours);
  reveal("experiment");
  showAnswers(state);
  table.show(state, colours);
  showDensities(state, colours);
  if (fresh) showHistory(points, colours, "Loading…");
  if (fresh || (!points.at(-1)?.decisions && state.arms.some((arm) => arm.decisions))) refreshHistory();
}

function showEmpty() {
  state = null;
  reveal("empty");
  showFirstCalls($("#first-calls"));
  // While agents are upgraded one by one, an older one may answer, with a 404.
  call("GET", "warnings").then((found) => showWarnings($("#agent-warnings"), found), () => {});
}

function showMissing() {
  state = null;
  reveal("missing");
  write($("#missing-name"), selected());
}

function showUnreadable(entry) {
  state = null;
  // These act on a state, and there is none.
  for (const box of [$("#add"), $("#explore")]) box.close();
  reveal("unreadable", entry);
  write($("#unreadable h1"), entry.name);
  write($("#unreadable span"), entry.message);
  $("#unreadable button").hidden = !isDamaged(entry);
}

function reveal(section, unreadable) {
  for (const id of ["experiment", "empty", "missing", "unreadable"]) $(`#${id}`).hidden = id !== section;
  document.title = state ? `${state.name} · banditd` : "banditd";
  markOpen(state, unreadable);
  heard();
}

async function change(patch) {
  await call("PATCH", pathOf(state.name), patch);
  await refreshState();
}

function steer(patch, news) {
  change(patch).then(() => toast(news), (error) => toast(`That did not work: ${error.message}.`));
}

function refresh() {
  refreshState();
  refreshList();
}

installForms({
  name: () => state?.name ?? selected(),
  state: () => state,
  change,
  open(name) {
    history.pushState(null, "", `#${name}`);
    $("#browse").ariaExpanded = "false";
    refresh();
  },
  unlock() {
    unlock();
    refresh();
  },
});

let typing;
$("#search").oninput = () => {
  showList();
  clearTimeout(typing);
  if (isPartial()) typing = setTimeout(refreshList, TYPING_MS);
};
$("#search").onkeydown = ({ key }) => {
  if (key === "Enter") $("#experiments a")?.click();
};
$("#experiments").onclick = () => {
  $("#browse").ariaExpanded = "false";
};
$("#browse").onclick = () => {
  $("#browse").ariaExpanded = String($("#browse").ariaExpanded === "false");
};
$("#skip").onclick = () => $("main").focus();
$("#unpin").onclick = () => steer({ pinned: null }, "Unpinned.");
$("#download").onclick = () => downloadLog(state.name);

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, dialog")) return;
  event.preventDefault();
  $("#search").focus();
});
addEventListener("hashchange", () => {
  // A dialog opened for one experiment must not act on another.
  for (const box of document.querySelectorAll("dialog[open]:not(#key)")) box.close();
  refreshState();
});
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  if (!state) return;
  showDensities(state, colours);
  showHistory(points, colours);
};

refresh();
