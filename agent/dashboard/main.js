// Follows the experiment named after the # in the address, and keeps the page up to date.

import { showAbout } from "./about.js";
import { isLocked, loadRole, unlock } from "./access.js";
import { showAnswers } from "./answers.js";
import { call, pathOf } from "./api.js";
import { installArmForms } from "./arm-forms.js";
import { showDensities, showHistory } from "./charts.js";
import { Palette } from "./colours.js";
import { cleared, failed, heard, isFailing } from "./connection.js";
import { forgetArms, resetContext, showContext } from "./context.js";
import { $, write } from "./dom.js";
import { downloadLog } from "./download.js";
import { eventsFailed, loadEvents, resetEvents } from "./events.js";
import { showFirstCalls } from "./first-calls.js";
import { fold } from "./folding.js";
import { installForms } from "./forms.js";
import { showGains } from "./gains.js";
import { showGuardrails } from "./guardrails.js";
import { readOldRewards } from "./health.js";
import { installFilter } from "./list-filter.js";
import { departedDecisions, findFirst, findUnreadable, firstLink, isDamaged, listFailed, loadList, markOpen, turnPage } from "./list.js";
import { poll } from "./polling.js";
import { showRanking } from "./ranking-cards.js";
import { activeArms, readState } from "./state.js";
import { steering } from "./steering.js";
import { Table } from "./table.js";
import { departures, keyArms } from "./turnover.js";
import { showWarnings } from "./warnings.js";

const STATE_MS = 2000;
const EVENTS_MS = 5000;
const HISTORY_MS = 10000;
const LIST_MS = 15000;
const HEALTH_MS = 120000;
const SECTIONS = ["experiment", "loading", "empty", "missing", "unreadable"];

let state = null;
let palette;
let colours = new Map();
let points = [];
let oldRewards = null;
const selected = () => location.hash.slice(1);

const page = {
  name: selected,
  state: () => state,
  async changed() {
    await refreshState();
    refreshEvents();
  },
  /** Shows a state that was read apart from the refreshes. */
  show(next) {
    if (next.name !== selected()) return;
    show(next);
    page.changed(); // so that no read that began earlier takes its place
  },
  relist: () => (selected() ? refreshList() : refreshState()),
  open(name) {
    history.pushState(null, "", `#${name}`);
    $("#browse").ariaExpanded = "false";
    follow();
    refreshList();
  },
  unlock() {
    unlock();
    refresh();
  },
};
const steer = steering(page);
const table = new Table({ steer, ...installArmForms(page) });

const refreshState = poll(STATE_MS, async (isLatest) => {
  if (isLocked()) return;
  if (!selected()) {
    const first = await findFirst(isLatest);
    if (!isLatest()) return;
    if (!first) return showEmpty();
    history.replaceState(null, "", `#${first}`);
  }
  try {
    const next = await readState(selected());
    if (isLatest()) show(next);
  } catch (error) {
    const unreadable = error.status === 503 && await findUnreadable(selected());
    if (!isLatest()) return;
    if (unreadable) showUnreadable(unreadable);
    else if (error.status === 404 || error.status === 422) showMissing();
    else throw error;
  }
}, failed);

const refreshHistory = poll(HISTORY_MS, async (isLatest) => {
  if (!state || isLocked()) return;
  const arms = new URLSearchParams([...colours.keys()].map((name) => ["arm", name]));
  const answer = await call("GET", `${pathOf(state.name)}/history?${arms}`).catch((error) => {
    if (error.status !== 422) throw error; // an arm has just gone. The next state will show that, and ask again
  });
  if (!answer || !isLatest() || !state) return;
  points = answer.points;
  showHistory(state, points, colours);
}, () => state && showHistory(state, points, colours, "The history could not be read"));

const refreshEvents = poll(EVENTS_MS, async (isLatest) => {
  if (state && !isLocked()) await loadEvents(state.name, isLatest);
}, eventsFailed);

const refreshHealth = poll(HEALTH_MS, async (isLatest) => {
  if (!state || isLocked()) return;
  const found = await readOldRewards(state);
  if (!isLatest() || !state) return;
  oldRewards = found;
  showAnswers(state, oldRewards);
});

const refreshList = poll(LIST_MS, async (isLatest) => {
  const departed = state ? departedDecisions(state) : 0;
  if (selected() && !isLocked()) await loadList(isLatest, selected());
  // Only the list tells of arms that were removed.
  if (!isLatest() || !state || departedDecisions(state) === departed) return;
  markOpen(state);
  showAnswers(state, oldRewards);
  showHistory(state, points, colours);
}, listFailed);

const refreshRole = poll(LIST_MS, async (isLatest) => {
  if (isLocked()) return;
  await loadRole(isLatest);
  if (state) table.show(state, colours);
});

function show(next) {
  const fresh = next.name !== state?.name || next.created_at !== state.created_at;
  const recovered = isFailing();
  const hasTurned = fresh || next.finished !== state.finished || activeArms(next).length !== activeArms(state).length;
  keyArms(next, fresh ? null : state);
  const gone = fresh ? [] : departures(state, next);
  const hasNew = !fresh && next.arms.length + gone.length > state.arms.length;
  const charted = colours;
  if (fresh) {
    [palette, points, oldRewards] = [new Palette(), [], null];
    table.reset();
    resetContext();
    resetEvents();
    fold($("#gain-list"));
    fold($("#guardrail-list"));
    write($("#log-gap"), "");
  }
  state = next;
  colours = palette.assign(state);
  if (gone.length) forget(gone);
  reveal("experiment");
  showAbout(state);
  showAnswers(state, oldRewards);
  showActions();
  showGains(state, colours);
  showGuardrails(state);
  table.show(state, colours);
  showContext(state, colours);
  showRanking(state, colours);
  showDensities(state, colours);
  if (fresh) showHistory(state, points, colours, "Loading…");
  else if (gone.length || [...colours].some(([name, colour]) => charted.get(name) !== colour)) showHistory(state, points, colours);
  if (fresh || recovered || gone.length || hasNew || (!points.at(-1)?.decisions && state.arms.some((arm) => arm.decisions))) refreshHistory();
  if (fresh || recovered) refreshHealth();
  if (hasTurned || recovered || gone.length || hasNew) refreshEvents();
  if (recovered) {
    refreshList();
    refreshRole();
  }
}

/** Nothing that was read of arms that have gone may pass to new ones of the same names. */
function forget(gone) {
  const names = new Set(gone.map(({ name }) => name));
  points = points.map((point) => ({ ...point, arms: point.arms.filter(({ name }) => !names.has(name)) }));
  oldRewards = null;
  forgetArms(state);
  refreshHealth();
  refreshList();
}

function showActions() {
  $("[data-opens=finish]").hidden = Boolean(state.finished || state.positions) || !activeArms(state).length;
  $("[data-opens=add]").hidden = Boolean(state.finished);
  $("[data-opens=reopen]").hidden = !state.finished;
}

/** The address has changed. What was on the screen goes at once, however long the next takes to come. */
function follow() {
  state = null;
  // A dialog opened for one experiment must not act on another.
  for (const box of document.querySelectorAll("dialog[open]:not(#key)")) box.close();
  write($("#loading h1"), selected());
  showOnly("loading");
  cleared();
  refreshState();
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
  reveal("unreadable", entry);
  write($("#unreadable h1"), entry.name);
  write($("#unreadable span"), entry.message);
  $("#unreadable button").hidden = !isDamaged(entry);
}

/** Shows what the agent has just answered. */
function reveal(section, unreadable) {
  showOnly(section, unreadable);
  heard();
}

function showOnly(section, unreadable) {
  for (const id of SECTIONS) $(`#${id}`).hidden = id !== section;
  // These act on a state.
  if (!state) {
    for (const box of document.querySelectorAll("dialog[open]:not(#create, #delete, #key)")) box.close();
    resetContext();
  }
  document.title = state ? `${state.name} · banditd` : "banditd";
  markOpen(state, unreadable);
}

function refresh() {
  refreshRole();
  refreshState();
  refreshList();
}

installForms(page);
installFilter(async () => {
  await page.relist();
  return firstLink();
});

for (const [id, step] of [["#previous-page", -1], ["#next-page", 1]]) {
  $(id).onclick = () => {
    turnPage(step);
    page.relist();
  };
}
$("#experiments").onclick = ({ target }) => {
  if (target.closest("a")) $("#browse").ariaExpanded = "false";
};
$("#browse").onclick = () => {
  $("#browse").ariaExpanded = String($("#browse").ariaExpanded === "false");
};
$("#skip").onclick = () => $("main").focus();
$("#unpin").onclick = () => steer("Unpin", state.pinned);
$("#download").onclick = () => downloadLog(state);

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, dialog")) return;
  event.preventDefault();
  $("#search").focus();
});
addEventListener("hashchange", follow);
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  if (!state) return;
  showDensities(state, colours);
  showHistory(state, points, colours);
};

refresh();
