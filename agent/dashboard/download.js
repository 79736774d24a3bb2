// Saves the decision log. A plain link could not carry the key.

import { pathOf, request } from "./api.js";
import { $, element, toast, write } from "./dom.js";
import { count, plural } from "./format.js";

export async function downloadLog({ name, log_size: size }) {
  if (!size) return toast("There is no log to save: this experiment's log_size is 0.");
  const file = `${name}-log.csv`;
  write($("#log-gap"), "");
  toast("Fetching the log…", { lasting: true });
  try {
    const response = await request("GET", `${pathOf(name)}/log`, { patient: true });
    const href = URL.createObjectURL(await response.blob().catch(() => {
      throw new Error("the download broke off");
    }));
    element("a", { href, download: file }).click();
    URL.revokeObjectURL(href);
    const [rows, dropped] = ["Log-Rows", "Log-Dropped"].map((header) => Number(response.headers.get(header)));
    toast(`Downloaded ${file}, with ${dropped ? "only the latest " : ""}${plural(rows, "decision")}.`);
    if (dropped) {
      write($("#log-gap"), `${file} lacks the first ${count(dropped)} of ${plural(rows + dropped, "decision")}: ` +
        `the log keeps only the latest ${count(size)}. A larger log_size keeps more from now on.`);
    }
  } catch (error) {
    toast(`No log was saved: ${error.message}.`);
  }
}
