// What the list is narrowed to: the search and the chosen tags, which the address keeps after its ?.

import { $ } from "./dom.js";
import { showTags } from "./tags.js";

const TYPING_MS = 250;

let tags = [];
let timer;
let reload;

/** The list's query string, which is empty if it is not narrowed. */
export function filter() {
  const search = $("#search").value.trim();
  return String(new URLSearchParams([...(search ? [["search", search]] : []), ...tags.map((tag) => ["tag", tag])]));
}

/** `onChange` reads the list again, and resolves to its first match if that is still wanted. */
export function installFilter(onChange) {
  reload = onChange;
  readAddress();
  $("#search").oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(apply, TYPING_MS);
  };
  $("#search").onkeydown = async ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) (await apply())?.click();
  };
  addEventListener("popstate", () => {
    const before = filter();
    readAddress();
    if (filter() !== before) apply();
  });
  // A link followed in mid-word must not take the address from before that word.
  $("#search").onblur = () => timer && apply();
}

/** Shows `all` as buttons that narrow the list. */
export function offerTags(parent, all) {
  showTags(parent, all, "Filter by", (tag) => {
    choose([...new Set([...tags, tag])]);
    $("#browse").ariaExpanded = "true";
    $("#chosen-tags").scrollIntoView({ block: "nearest" });
  });
}

function choose(chosen) {
  tags = chosen;
  showChosen();
  apply();
}

function showChosen() {
  showTags($("#chosen-tags"), tags, "Stop filtering by", (tag) => {
    choose(tags.filter((one) => one !== tag));
    ($("#chosen-tags button") ?? $("#search")).focus();
  });
}

function readAddress() {
  const query = new URLSearchParams(location.search);
  $("#search").value = query.get("search") ?? "";
  tags = [...new Set(query.getAll("tag"))].filter(Boolean);
  showChosen();
}

function apply() {
  clearTimeout(timer);
  timer = null;
  const address = new URL(location);
  address.search = filter();
  history.replaceState(null, "", address);
  return reload();
}
