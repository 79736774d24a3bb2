// A change that holds only for the state that its maker was looking at.

import { pathOf } from "./api.js";
import { holds, makeChange } from "./changes.js";
import { differences } from "./differences.js";
import { activeArms, readState } from "./state.js";

const RESENDS = 5;
const REMEMBERED = 20;

let own = []; // this page's latest changes: the ETag that each began from, when it was answered, and the state that it left

/** `seen`, with this page's own changes that it was read too early to have. */
const withOwn = (seen) => own.reduce((state, { from, at, left }) => (from === state.etag && at >= seen.askedAt ? left : state), seen);

export class Conflict extends Error {
  constructor(lines) {
    super("Someone else, or the agent, has just changed this experiment, so your change was not made.");
    this.lines = lines.length ? lines : ["Its settings are now as they were, or differ in a way that this page cannot show."];
  }
}

/** Make one when the action begins. After a `Conflict`, `seen` is the state that it told of, and sending again goes on from that. */
export class Attempt {
  #page;
  #isWarned = false;

  constructor(page) {
    this.#page = page;
    this.name = page.name();
    this.seen = page.state(); // null for a damaged experiment, which has no ETag
  }

  /** `body` is what is sent, if it says more than `patch` can. */
  async change(patch, onDoubt, body = patch) {
    await this.#send({ method: "PATCH", body, isMade: (now) => now !== null && holds(now, patch) }, onDoubt, patch);
    await this.#page.changed();
  }

  delete(onDoubt) {
    return this.#send({ method: "DELETE", isMade: (now) => !now }, onDoubt);
  }

  async #send(change, onDoubt, patch = {}) {
    const { name } = this;
    const seen = this.seen && withOwn(this.seen);
    let etag = seen?.etag;
    for (let resends = 0; ; resends += 1) {
      try {
        const left = await makeChange({ ...change, path: pathOf(name), name, etag }, onDoubt);
        // A resend has passed over arms that nobody was shown.
        if (left && !resends) own = [...own, { from: etag, at: performance.now(), left }].slice(-REMEMBERED);
        return;
      } catch (error) {
        if (error.code !== "changed_meanwhile") throw error;
      }
      const now = await readState(name).catch(({ message }) => {
        throw new Error(`The experiment has just been changed, so your change was not made. It could not be read again: ${message}.`);
      });
      const found = differences(seen, now);
      // Where arms turn over faster than a person reads, going on would otherwise never work.
      if (!this.#isWarned || resends === RESENDS || !isBeside(patch, found, now)) {
        [this.seen, this.#isWarned] = [now, true];
        this.#page.show(now);
        throw new Conflict(found.lines);
      }
      ({ etag } = now);
    }
  }
}

/** Whether all that happened is that arms came and went, and `patch` neither names them nor now takes the last active one. */
function isBeside({ arms = [], pinned, finished, control }, { isOnlyTurnover, turnover }, now) {
  const named = [...arms.map(({ name }) => name), pinned, finished, control];
  const stopped = arms.filter(({ active, removed }) => active === false || removed).map(({ name }) => name);
  const active = activeArms(now);
  const takesLast = active.length === 1 && stopped.includes(active[0].name);
  return isOnlyTurnover && !takesLast && !turnover.some((name) => named.includes(name));
}
