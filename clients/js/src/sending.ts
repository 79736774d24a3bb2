// Sending items, alone or in as many batches as they need, with their fallbacks.
import { model, refusal } from "./answers.js";
import type { Call, Step } from "./call.js";
import { ApiError, BanditdError, Unreachable } from "./errors.js";
import type { Item } from "./items.js";
import { parse } from "./json.js";

const MOST_ITEMS = 1000;
const MOST_BYTES = 2 ** 20 - '{"requests":[]}'.length;

type Warn = (experiment: string, error: Error) => void;

export async function sendOne<T>(call: Call, path: string, item: Item<T>, warn: Warn): Promise<T> {
  const { body, repeatable, settled } = item;
  if (settled) return settled;
  try {
    if (body instanceof ApiError) throw body;
    const read = ({ text }: { text: string }) => item.read(parse(text));
    return await call.send({ method: "POST", path, body, repeatable, read });
  } catch (error) {
    const result = error instanceof BanditdError ? rescued(item, error, warn) : undefined;
    if (result === undefined || result instanceof BanditdError) throw error;
    return result;
  }
}

/** `start` is told how many requests there will be. */
export async function sendBatch<T>(
  start: (requests: number) => Call,
  path: string,
  items: Item<T>[],
  warn: Warn,
): Promise<(T | BanditdError)[]> {
  const results = new Map<Item<T>, T | BanditdError>();
  const parts = split(items, results);
  const call = start(Math.max(1, parts.length));
  for (const [index, part] of parts.entries()) {
    try {
      for (const [item, result] of await call.send(step(path, part))) results.set(item, result);
    } catch (error) {
      if (!(error instanceof BanditdError)) throw error;
      // Once a part has been applied, to throw would lose its results.
      if (index === 0 && !parts.flat().every((item) => item.fallback?.covers(error))) throw error;
      const unsent =
        error instanceof ApiError ? error : new Unreachable(`not sent, after: ${error.message}`);
      for (const item of part) results.set(item, error);
      for (const item of parts.slice(index + 1).flat()) results.set(item, unsent);
      break;
    }
  }
  const warnOnce = onceEach(warn);
  return items.map((item) => {
    const result = results.get(item) as T | BanditdError;
    return result instanceof BanditdError ? rescued(item, result, warnOnce) : result;
  });
}

/** Parts within the agent's limits. What is not to be sent gets its result at once. */
function split<T>(items: Item<T>[], results: Map<Item<T>, T | BanditdError>): Item<T>[][] {
  const encoder = new TextEncoder();
  const parts: Item<T>[][] = [];
  let room = 0;
  for (const item of items) {
    const { body, settled } = item;
    const size = typeof body === "string" ? encoder.encode(body).length + 1 : 0;
    if (settled) results.set(item, settled);
    else if (body instanceof ApiError) results.set(item, body);
    else if (size > MOST_BYTES) results.set(item, new ApiError("too_large", "it is over 1 MiB"));
    else {
      if (size > room || parts.at(-1)?.length === MOST_ITEMS) {
        parts.push([]);
        room = MOST_BYTES;
      }
      parts.at(-1)?.push(item);
      room -= size;
    }
  }
  return parts;
}

function step<T>(path: string, part: Item<T>[]): Step<[Item<T>, T | ApiError][]> {
  return {
    method: "POST",
    path: `${path}/batch`,
    body: `{"requests":[${part.map((item) => item.body).join(",")}]}`,
    repeatable: part.every((item) => item.repeatable),
    read(answer) {
      const { results } = model("Decisions", "results")(answer);
      if (results.length !== part.length) throw new TypeError("not one result for each request");
      return part.map((item, at) => {
        const result = results[at];
        return [item, "error" in Object(result) ? refusal(result) : item.read(result)];
      });
    },
  };
}

function rescued<T>({ fallback }: Item<T>, error: BanditdError, warn: Warn): T | BanditdError {
  if (!fallback?.covers(error)) return error;
  warn(fallback.experiment, error);
  return fallback.serve();
}

function onceEach(warn: Warn): Warn {
  const told = new Set<string>();
  return (experiment, error) => {
    if (!told.has(experiment)) warn(experiment, error);
    told.add(experiment);
  };
}
