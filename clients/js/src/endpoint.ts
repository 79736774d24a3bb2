// Where the agent is, and one exchange with it.
import { NoAnswer, Unreachable } from "./errors.js";
import type { ClientOptions } from "./types.js";

export interface Outgoing {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  body?: string;
  ifMatch?: string | undefined;
}

export interface Answer {
  status: number;
  headers: Headers;
  text: string;
}

export class Endpoint {
  readonly #base: string;
  readonly #headers: Record<string, string> = {};
  readonly #fetch: ClientOptions["fetch"];

  constructor(url: string, options: ClientOptions) {
    if (!/^\s*https?:\/\/[^/]/i.test(url)) {
      throw new TypeError("the agent's URL must look like http://127.0.0.1:8000");
    }
    const { origin, pathname, username, password } = new URL(url);
    const key = options.key?.trim() ?? "";
    if (/[^ -~]/.test(key)) throw new TypeError("the key must be printable ASCII");
    this.#base = origin + pathname.replace(/\/+$/, "");
    this.#fetch = options.fetch;
    if (key) this.#headers.authorization = `Bearer ${key}`;
    if (username) {
      // For a proxy in front, which takes this header.
      this.#headers.authorization = `Basic ${btoa(bytes(`${username}:${password}`))}`;
      if (key) this.#headers["x-api-key"] = key;
    }
  }

  /** The whole answer, or else `Unreachable` or `NoAnswer`. */
  async exchange({ method, path, body, ifMatch }: Outgoing, signal: AbortSignal): Promise<Answer> {
    if (signal.aborted) throw new Unreachable(`no time was left to ask the agent at ${this.#base}`);
    const headers = new Headers(this.#headers);
    if (body !== undefined) headers.set("content-type", "application/json");
    if (ifMatch !== undefined) headers.set("if-match", ifMatch || '""');
    const send = this.#fetch ?? fetch; // a browser refuses `fetch` as a method of another object
    try {
      const init = { method, headers, body, signal, redirect: "manual" } as const;
      const response = await send(this.#base + path, init);
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (cause) {
      const inner = (cause as Error | undefined)?.cause ?? cause;
      const reason = signal.aborted ? "timed out" : String(inner);
      throw neverLeft(inner)
        ? new Unreachable(`cannot reach the agent at ${this.#base}: ${reason}`, { cause })
        : new NoAnswer(`no answer from the agent at ${this.#base}: ${reason}`, { cause });
    }
  }
}

/** Node says at which step it failed. Where a runtime does not, the request may have left. */
function neverLeft(cause: unknown): boolean {
  if (cause instanceof AggregateError) return cause.errors.every(neverLeft); // one for each address
  const { syscall, code } = Object(cause);
  return syscall === "connect" || syscall === "getaddrinfo" || code === "UND_ERR_CONNECT_TIMEOUT";
}

function bytes(escaped: string): string {
  return escaped.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}
