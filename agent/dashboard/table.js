// The table of arms, with the buttons that steer them.

import { isReadOnly } from "./access.js";
import { inkOf } from "./colours.js";
import { $, element, reconcile, write } from "./dom.js";
import { expiryText } from "./expiry.js";
import { count, listed, plural, quoted } from "./format.js";
import { bestFirst, CHARTED, hasSuccess } from "./leaders.js";
import { measureOf } from "./measure.js";
import { activeArms, breaches } from "./state.js";
import { failuresMissing } from "./warnings.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

export class Table {
  #limit = FIRST_ROWS;
  #order = [];
  #columns = [];
  #state;
  #colours;
  #actions;

  /** `steer(verb, name)` changes the open experiment, and `expire(arm)` and `remove(arm)` ask first. */
  constructor(actions) {
    this.#actions = actions;
    $("#filter").oninput = () => this.#draw();
    $("#more").onclick = () => {
      this.#limit += MORE_ROWS;
      this.#draw();
    };
  }

  reset() {
    this.#limit = FIRST_ROWS;
    this.#order = [];
    $("#filter").value = "";
    $("#rows").replaceChildren();
  }

  show(state, colours) {
    [this.#state, this.#colours] = [state, colours];
    const { columns, note } = measureOf(state);
    this.#columns = columns();
    write($("#note"), note());
    fitCells($("#headings"), this.#columns, ({ heading, title = "" }) => element("th", { title }, heading));
    // A row must not move from under the pointer or the keyboard.
    const inUse = $("#rows").matches(":hover, :has(:focus-visible)");
    const keys = new Set((state.arms.length > CHARTED ? bestFirst(state) : state.arms).map(({ key }) => key));
    this.#order = [...new Set([...(inUse ? this.#order.filter((key) => keys.has(key)) : []), ...keys])];
    this.#draw();
  }

  #draw() {
    const arms = new Map(this.#state.arms.map((arm) => [arm.key, arm]));
    const query = $("#filter").value.trim().toLowerCase();
    const matches = this.#order.map((key) => arms.get(key)).filter(({ name }) => name.toLowerCase().includes(query));
    const shown = matches.slice(0, this.#limit);
    const active = activeArms(this.#state);
    const compared = active.length > 1 && active.some(hasSuccess) && !failuresMissing(this.#state);
    reconcile($("#rows"), shown, ({ key }) => key, createRow, (row, arm) => this.#update(row, arm, compared));
    $("#filter").hidden = $("#arms footer").hidden = arms.size <= FIRST_ROWS && !query;
    $("#arms .scroll").hidden = $("#note").hidden = !arms.size;
    $("#no-arms").hidden = arms.size > 0;
    $("#more").hidden = shown.length === matches.length;
    const summary = `${count(shown.length)} of ${plural(matches.length, "arm")}, ${measureOf(this.#state).order}`;
    write($("#shown"), matches.length ? summary : "No arm matches.");
  }

  #update(row, arm, compared) {
    const { name, active } = arm;
    const { finished, control, positions } = this.#state;
    const pinned = !finished && this.#state.pinned === name;
    const won = this.#state.verdict.status === "winner" && this.#state.verdict.arm === name && !failuresMissing(this.#state);
    row.classList.toggle("paused", !active);
    row.style.setProperty("--colour", inkOf(this.#colours, name));
    const roles = [won && "Winner", finished === name && "Served to all", control === name && "Control", pinned && "Pinned"];
    write($(".badge", row), [...roles, !active && (arm.dropped_by ? "Dropped" : "Paused")].filter(Boolean).join(", "));
    write($(".fate", row), fate(arm));
    $("details", row).hidden = arm.payload === null;
    write($(".payload", row), arm.payloadText);
    fitCells(row, this.#columns, createCell);
    this.#columns.forEach(({ text }, k) => write(row.cells[k + 1], text(arm, compared)));
    const [pause, pin, expire, remove] = row.querySelectorAll("button");
    const offer = (button, verb, allowed, act = () => this.#actions.steer(verb, name)) => {
      write(button, verb);
      button.ariaLabel = `${verb} ${name}`;
      button.disabled = !allowed || isReadOnly();
      button.onclick = act;
    };
    offer(pause, active ? "Pause" : "Resume", !pinned);
    offer(pin, pinned ? "Unpin" : "Pin", active);
    offer(expire, "Expiry", true, () => this.#actions.expire(arm));
    offer(remove, "Remove", true, () => this.#actions.remove(arm));
    pause.hidden = Boolean(finished);
    pin.hidden = Boolean(finished || positions);
  }
}

const fate = (arm) => [
  arm.dropped_by && `Beaten by ${quoted(arm.dropped_by)}.`,
  breaches(arm).length && `Breached ${listed(breaches(arm).map(quoted))}.`,
  arm.expires_at && `Expires ${expiryText(arm.expires_at)}.`,
].filter(Boolean).join(" ");

/** Gives `row` a cell for each column. The first and last cells stay, since they may have the focus. */
function fitCells(row, columns, create) {
  const layout = columns.map(({ heading }) => heading).join();
  if (row.layout === layout) return;
  row.layout = layout;
  for (const cell of [...row.cells].slice(1, -1)) cell.remove();
  row.cells[0].after(...columns.map(create));
}

function createCell({ heading, className = "" }) {
  const cell = element("td", { className });
  cell.dataset.label = heading;
  return cell;
}

function createRow({ name }) {
  const label = element("div", {},
    element("i", { className: "dot" }),
    element("span", {}, element("bdi", { className: "arm-name" }, name), " ", element("span", { className: "badge" })));
  const buttons = ["Stop or restart its traffic", "Serve this arm alone, or stop doing so", "Have it removed at a set time", "Remove it and its counts"]
    .map((title) => element("button", { className: "quiet", title }));
  return element("tr", {},
    element("th", { scope: "row" }, label, element("p", { className: "fate hint" }),
      element("details", {}, element("summary", { className: "payload" }))),
    element("td", {}, ...buttons));
}
