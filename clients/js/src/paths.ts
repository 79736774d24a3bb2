import { ApiError } from "./errors.js";

type Values = Record<string, string | number | readonly string[] | null | undefined>;

export function experimentPath(name: string): string {
  // Even escaped, these would reach another route.
  if (typeof name !== "string" || /^\.{0,2}$|\/|\p{Surrogate}/u.test(name)) {
    throw new ApiError("unknown_experiment", `no experiment can be named ${JSON.stringify(name)}`);
  }
  return `/experiments/${encodeURIComponent(name)}`;
}

/** A list repeats its name, and what is unset is left out. */
export function withQuery(path: string, values: Values): string {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, String(each)]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}
