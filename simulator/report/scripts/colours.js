import { colour } from "plot.js";

export const COLOURED = 8; // more lines or areas than this cannot be told apart by colour

/** The colour of `one`: its own if it is among the few `coloured`, and otherwise grey. */
export const inkAmong = (coloured, one) =>
  colour("--series").split(/\s+/)[coloured.indexOf(one)] ?? colour("--rest");
