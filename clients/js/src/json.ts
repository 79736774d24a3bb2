// JSON that loses nothing in silence, where the built-in functions round long integers and
// write NaN as null.
import { ApiError } from "./errors.js";

// A number travels through them as a string with this mark, which no data can be expected to hold.
const MARK = `number-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** An integer past 2^53 becomes a bigint. */
export function parse(text: string): unknown {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${MARK}${token}"` : token,
  );
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

/** Throws `invalid_request` for what JSON cannot carry. */
export function stringify(request: object): string {
  const { context } = request as { context?: unknown };
  function replace(this: Record<string, unknown>, field: string, value: unknown): unknown {
    if (this === context && Number.isNaN(value)) return null;
    const flaw = flawOf(this[field], value);
    if (flaw) throw new ApiError("invalid_request", `${field}: cannot be ${flaw}`);
    if (typeof value === "bigint" || typeof this[field] === "bigint") return MARK + this[field];
    // It may have lost digits. As a float, the agent refuses it for an id, a category or a seed.
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      return MARK + value.toExponential();
    }
    return ArrayBuffer.isView(value) ? Array.from(value as Float32Array) : value;
  }
  try {
    return JSON.stringify(request, replace).replace(MARKED, "$1");
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError("invalid_request", String(error));
  }
}

/** `value` is what `given` has made of itself with `toJSON`. */
function flawOf(given: unknown, value: unknown): string | undefined {
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  if (typeof value === "string" && /\p{Surrogate}/u.test(value)) return "cut within a character";
  if (typeof value === "function" || typeof value === "symbol") return `a ${typeof value}`;
  if (value instanceof Map || value instanceof Set || value instanceof Promise) {
    return `a ${value[Symbol.toStringTag]}`;
  }
  return given instanceof Date && value === null ? "an invalid Date" : undefined;
}
