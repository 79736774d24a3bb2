import { isFallbackId } from "./fallbacks.js";
import { stringify } from "./json.js";

type Report = { decision_id: string } & ({ reward: 0 | 1 | boolean } | { cancel: true });

/**
 * Reports from a page, even one that the click is leaving. It has no key and gets no answer, so
 * the experiment needs `public_observe`. For a fallback's id it sends nothing.
 */
export function sendBeacon(url: string, report: Report): void {
  if (isFallbackId(report.decision_id)) return;
  const target = `${url.replace(/\/+$/, "")}/observe`;
  const body = stringify(report); // as plain text, which needs no preflight
  if (globalThis.navigator?.sendBeacon?.(target, body)) return;
  // A worker has no beacons, and a browser may have them turned off.
  fetch(target, { method: "POST", body, keepalive: true }).catch(() => {});
}
