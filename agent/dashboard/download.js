// Saves the decision log. A plain link could not carry the key.

import { pathOf, request } from "./api.js";
import { element, toast } from "./dom.js";

export async function downloadLog(name) {
  toast("Fetching the log…");
  try {
    const response = await request("GET", `${pathOf(name)}/log`, { patient: true });
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: `${name}-log.csv` }).click();
    URL.revokeObjectURL(href);
    toast(`Downloaded ${name}-log.csv.`);
  } catch (error) {
    toast(`No log was saved: ${error.message}.`);
  }
}
