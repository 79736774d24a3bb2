// Which arms are charted, and the colour that each of them keeps while it is.

import { bestFirst, CHARTED } from "./leaders.js";

export const inkOf = (colours, name) => `var(${colours.get(name) ?? "--others"})`;

export class Palette {
  #held = new Map(); // by an arm's key
  // The longest unused comes first, so that a new arm is not taken for one that has just gone.
  #free = Array.from({ length: CHARTED }, (_, k) => `--arm-${k}`);

  /** The names of the arms to chart, each with the CSS variable of its colour. */
  assign(state) {
    const arms = state.arms.length > CHARTED ? bestFirst(state).slice(0, CHARTED) : state.arms;
    for (const [key, colour] of this.#held) {
      if (!arms.some((arm) => arm.key === key)) this.#free.push(colour);
    }
    this.#held = new Map(arms.map(({ key }) => [key, this.#held.get(key) ?? this.#free.shift()]));
    return new Map(arms.map(({ key, name }) => [name, this.#held.get(key)]));
  }
}
