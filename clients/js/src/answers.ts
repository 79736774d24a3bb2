// Reading an answer, and telling the agent's from a proxy's.
import type { Answer, Outgoing } from "./endpoint.js";
import { ApiError, BanditdError, isOutageStatus, NoAnswer, UnexpectedAnswer } from "./errors.js";
import { parse } from "./json.js";
import type { Experiment, LogPage, LogRow, Schemas } from "./types.js";

/** Makes a result of a 2xx answer, and throws if that is not the agent's. */
export type Reader<T> = (answer: Answer) => T;

export function read<T>({ method, path }: Outgoing, answer: Answer, reader: Reader<T>): T {
  const { status } = answer;
  try {
    if (status >= 200 && status < 300) return reader(answer);
    throw refusal(parse(answer.text), status, retryAfterMs(answer));
  } catch (cause) {
    if (cause instanceof BanditdError) throw cause;
    const message =
      `the answer to ${method} ${path} (HTTP ${status}) is not a banditd agent's; ` +
      "check the URL and any proxy in between";
    const garbled = (status >= 200 && status < 300) || isOutageStatus(status);
    throw new (garbled ? NoAnswer : UnexpectedAnswer)(message, { cause });
  }
}

export function refusal(document: unknown, status?: number, waitMs?: number): ApiError {
  const { error } = having<Schemas["Refusal"]>(document, "error");
  const { code, message } = having<Schemas["Failure"]>(error, "code", "message");
  return new ApiError(code, message, status, waitMs);
}

export function retryAfterMs({ headers }: Answer): number | undefined {
  const text = headers.get("retry-after") ?? "";
  const wait = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

export function having<T>(document: unknown, ...fields: (keyof T & string)[]): T {
  const missing = fields.find((field) => !(field in Object(document)));
  if (missing) throw new TypeError(`it has no ${missing}`);
  return document as T;
}

/** Reads one of the schema's models, known by a field that it must have. */
export function model<Name extends keyof Schemas>(
  _: Name,
  field: keyof Schemas[Name] & string,
): Reader<Schemas[Name]> {
  return ({ text }) => having(parse(text), field);
}

export function experiment(answer: Answer): Experiment {
  // If a proxy drops the header, the empty tag matches nothing, so no change goes unchecked.
  return { ...model("State", "arms")(answer), etag: answer.headers.get("etag") ?? "" };
}

export function nothing({ status }: Answer): void {
  if (status !== 204) throw new TypeError("it has a body");
}

export function logPage({ headers, text }: Answer): LogPage {
  const header = (name: string) => {
    const value = headers.get(name);
    if (value === null) throw new TypeError(`it has no ${name}`);
    return value;
  };
  const rows = text.split("\n").flatMap((line) => (line ? [parse(line) as LogRow] : []));
  // A proxy may pass a broken stream on as if it had ended.
  if (rows.length !== Number(header("log-rows")) || rows.some((row) => !row.decision)) {
    throw new NoAnswer("the agent's log broke off; ask for this page again");
  }
  return {
    rows,
    next_cursor: header("log-next-cursor"),
    dropped: Number(header("log-dropped")),
    remaining: Number(header("log-remaining")),
  };
}
