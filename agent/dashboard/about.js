// The open experiment's description and tags.

import { $, write } from "./dom.js";
import { offerTags } from "./list-filter.js";

export function showAbout({ description = "", tags = [] }) {
  write($("#description"), description);
  offerTags($("#tags"), tags);
  write($("[data-opens=describe]"), description || tags.length ? "Edit description and tags" : "Add a description or tags");
}
