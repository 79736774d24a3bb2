// The fields for a description and tags, and the form that edits them.

import { changeDialog } from "./change-dialog.js";
import { differ } from "./differences.js";
import { toast } from "./dom.js";

/** Tags go one to a line, since a tag may have a comma. Those in `stored` keep their spaces. */
export function aboutSettings({ description, tags }, stored = []) {
  const lines = tags.value.split("\n").map((line) => (stored.includes(line) ? line : line.trim()));
  return { description: description.value, tags: [...new Set(lines)].filter(Boolean) };
}

export function installAboutForm(page) {
  let unedited = { tags: [] };
  const typed = (fields) => aboutSettings(fields, unedited.tags);

  function fill(fields, { description = "", tags = [] }) {
    fields.description.value = description;
    fields.tags.value = tags.join("\n");
    unedited = aboutSettings(fields, tags);
  }

  changeDialog(page, "describe", {
    prepare: (fields) => fill(fields, page.state()),
    async submit(fields, onDoubt, attempt) {
      const edits = Object.entries(typed(fields)).filter(([name, value]) => differ(value, unedited[name]));
      if (!edits.length) return;
      await attempt.change(Object.fromEntries(edits), onDoubt);
      page.relist();
      toast("Saved.");
    },
    // The tags that were added or removed here are added to the newer ones, or removed from them.
    catchUp(state, fields) {
      const [mine, was] = [typed(fields), unedited];
      fill(fields, state);
      if (mine.description !== was.description) fields.description.value = mine.description;
      const kept = unedited.tags.filter((tag) => mine.tags.includes(tag) || !was.tags.includes(tag));
      fields.tags.value = [...new Set([...kept, ...mine.tags.filter((tag) => !was.tags.includes(tag))])].join("\n");
    },
  });
}
