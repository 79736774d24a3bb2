// Calls to the agent. Paths are relative, so the page also works under a proxy's prefix.

const KEY = "banditd-key";
const TIMEOUT_MS = 8000;

export const storedKey = () => sessionStorage.getItem(KEY);
export const storeKey = (key) => sessionStorage.setItem(KEY, key);
export const pathOf = (name) => `experiments/${encodeURIComponent(name)}`;

/** The response, or an error with the agent's `message`, `status` and `code`. */
export async function request(method, path, { body, etag, key = storedKey(), patient = false } = {}) {
  const response = await fetch(path, {
    method,
    body: typeof body === "string" ? body : JSON.stringify(body),
    headers: { ...(key && { "X-API-Key": key }), ...(etag && { "If-Match": etag }) },
    cache: "no-store",
    signal: patient ? null : AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error("the agent does not answer");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null); // a proxy's error page is not JSON
  const message = refusal?.error?.message ?? `the answer was HTTP ${response.status}`;
  throw Object.assign(new Error(message), { status: response.status, code: refusal?.error?.code });
}

export async function call(method, path, body) {
  return (await request(method, path, { body })).json();
}
