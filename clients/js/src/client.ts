import { experiment, logPage, model, nothing, type Reader } from "./answers.js";
import { Call, isTimeout, type Step } from "./call.js";
import { Endpoint } from "./endpoint.js";
import type { BanditdError } from "./errors.js";
import * as items from "./items.js";
import { stringify } from "./json.js";
import { experimentPath, withQuery } from "./paths.js";
import { sendBatch, sendOne } from "./sending.js";
import type {
  CallOptions,
  ChangeOptions,
  Choose,
  ClientOptions,
  Decision,
  Experiment,
  LogPage,
  Observation,
  Observe,
  Query,
  Rank,
  Schemas,
  WithContext,
} from "./types.js";

const PAGE_MS = 500; // a page is waiting
const OBSERVE_MS = 2000; // room for one Retry-After
const BATCH_MS = 5000; // for each part
const MANAGEMENT_MS = 30_000;

export class Client {
  readonly #endpoint: Endpoint;
  readonly #options: Omit<ClientOptions, "key">;

  constructor(url: string, { key, ...options }: ClientOptions = {}) {
    if (!isTimeout(options.timeoutMs ?? 1) || !isTimeout(options.managementTimeoutMs ?? 1)) {
      throw new RangeError("a timeout must be a positive number of milliseconds");
    }
    if (!Number.isInteger(options.retries ?? 0)) throw new RangeError("retries must be an integer");
    this.#endpoint = new Endpoint(url, { key, fetch: options.fetch });
    this.#options = options;
  }

  /** Asks which arm to serve. With a `fallback`, an outage gives that arm within the deadline. */
  async choose(request: Choose, options?: CallOptions): Promise<Decision> {
    return sendOne(this.#serve(PAGE_MS, options), "/choose", items.choose(request), this.#warn);
  }

  /** Asks for a list of distinct arms, best first. */
  async rank(request: Rank, options?: CallOptions): Promise<Decision[]> {
    return sendOne(this.#serve(PAGE_MS, options), "/rank", items.rank(request), this.#warn);
  }

  /** Reports a reward, a harm or a cancel. For a fallback's id it sends nothing. */
  async observe(request: Observe, options?: CallOptions): Promise<Observation> {
    return sendOne(
      this.#serve(OBSERVE_MS, options),
      "/observe",
      items.observe(request),
      this.#warn,
    );
  }

  /** Any number of chooses, answered in order, with an error in place of one that failed. */
  async chooseBatch(requests: Iterable<Choose>, options?: CallOptions) {
    return this.#batch<Decision>("/choose", Array.from(requests, items.choose), options);
  }

  async rankBatch(requests: Iterable<Rank>, options?: CallOptions) {
    return this.#batch<Decision[]>("/rank", Array.from(requests, items.rank), options);
  }

  async observeBatch(requests: Iterable<Observe>, options?: CallOptions) {
    return this.#batch<Observation>("/observe", Array.from(requests, items.observe), options);
  }

  async createExperiment(
    settings: Schemas["Settings"],
    options?: CallOptions,
  ): Promise<Experiment> {
    const step = post("/experiments", settings, experiment);
    return this.#manage(options).send({ ...step, repeatable: false });
  }

  async getExperiment(name: string, options?: CallOptions): Promise<Experiment> {
    return this.#manage(options).send(get(experimentPath(name), experiment));
  }

  /** Changes the fields given and keeps all counts. `null` puts one back to its default. */
  async updateExperiment(
    name: string,
    changes: Schemas["Patch"],
    options?: ChangeOptions,
  ): Promise<Experiment> {
    return this.#manage(options).send({
      ...post(experimentPath(name), changes, experiment),
      method: "PATCH",
      ifMatch: options?.ifMatch,
      repeatable: false, // a second copy could undo a change that someone made in between
    });
  }

  async deleteExperiment(name: string, options?: ChangeOptions): Promise<void> {
    return this.#manage(options).send({
      method: "DELETE",
      path: experimentPath(name),
      read: nothing,
      ifMatch: options?.ifMatch,
      repeatable: false, // the name may have been used again in between
    });
  }

  /** All that match, or with a `limit` one page of them. */
  async listExperiments(
    query: Query<"list_experiments_experiments_get"> = {},
    options?: CallOptions,
  ): Promise<Schemas["Listing"]> {
    const call = this.#manage(options);
    const page = async (cursor: string | undefined) => {
      const path = withQuery("/experiments", { ...query, limit: query.limit ?? 1000, cursor });
      const listing = await call.send(get(path, model("Listing", "experiments")));
      listing.unreadable ??= []; // which an older agent leaves out
      return listing;
    };
    const found = await page(query.cursor);
    while (found.next_cursor && !query.limit) {
      const next = await page(found.next_cursor);
      found.experiments.push(...next.experiments);
      found.unreadable.push(...next.unreadable);
      found.next_cursor = next.next_cursor;
    }
    return found;
  }

  /** Counts and posteriors over time, oldest first. */
  async getHistory(
    name: string,
    query: Query<"experiment_history_experiments__name__history_get"> = {},
    options?: CallOptions,
  ): Promise<Schemas["Point"][]> {
    const path = withQuery(`${experimentPath(name)}/history`, query);
    return (await this.#manage(options).send(get(path, model("History", "points")))).points;
  }

  /** What has happened to it, oldest first. With an event's `id` as `cursor`, those after it. */
  async events(
    name: string,
    query: Query<"experiment_events_experiments__name__events_get"> = {},
    options?: CallOptions,
  ): Promise<Schemas["Event"][]> {
    const call = this.#manage(options);
    const found: Schemas["Event"][] = [];
    let cursor: string | null | undefined = query.cursor;
    do {
      const path: string = withQuery(`${experimentPath(name)}/events`, { ...query, cursor });
      const page = await call.send(get(path, model("Events", "events")));
      found.push(...page.events);
      cursor = page.next_cursor;
    } while (cursor && !query.limit);
    return found;
  }

  /** One whole page of decisions, of 10,000 at most unless `limit` says otherwise. */
  async readLog(
    name: string,
    query: Omit<Query<"read_log_experiments__name__log_get">, "format"> = {},
    options?: CallOptions,
  ): Promise<LogPage> {
    const values = { ...query, limit: query.limit ?? 10_000, format: "jsonl" };
    const path = withQuery(`${experimentPath(name)}/log`, values);
    return this.#manage(options).send(get(path, logPage));
  }

  /** Each arm's share and belief for a context. It makes no decision. */
  async explain(
    name: string,
    request: WithContext<Schemas["Explain"]> = {},
    options?: CallOptions,
  ): Promise<Schemas["ExplainedArm"][]> {
    const step = post(`${experimentPath(name)}/explain`, request, model("Explanation", "arms"));
    return (await this.#manage(options).send(step)).arms;
  }

  /** Each arm's counts for each value of the feature `by`. */
  async getSegments(
    name: string,
    query: Query<"segments_experiments__name__segments_get">,
    options?: CallOptions,
  ): Promise<Schemas["Segment"][]> {
    const path = withQuery(`${experimentPath(name)}/segments`, query);
    return (await this.#manage(options).send(get(path, model("Segments", "segments")))).segments;
  }

  /** Removes a unit from every experiment, and names those that had it. */
  async eraseUnit(unit: Schemas["Erase"]["unit"], options?: CallOptions): Promise<string[]> {
    const step = post("/units/erase", { unit }, model("Erased", "experiments"));
    return (await this.#manage(options).send(step)).experiments;
  }

  async listPolicies(options?: CallOptions): Promise<Schemas["PolicyEntry"][]> {
    const step = get("/policies", model("Catalogue", "policies"));
    return (await this.#manage(options).send(step)).policies;
  }

  async plan(request: Schemas["PlanRequest"], options?: CallOptions): Promise<Schemas["Plan"]> {
    return this.#manage(options).send(post("/plan", request, model("Plan", "value")));
  }

  /** Throws unless the agent answers. A probe is tried once. */
  async health(options?: CallOptions): Promise<Schemas["Health"]> {
    return this.#manage(options, 0).send(get("/healthz", model("Health", "status")));
  }

  /** Throws unless the agent can write to its store. */
  async readiness(options?: CallOptions): Promise<Schemas["Readiness"]> {
    return this.#manage(options, 0).send(get("/readyz", model("Readiness", "store")));
  }

  #batch<T>(
    path: string,
    all: items.Item<T>[],
    options?: CallOptions,
  ): Promise<(T | BanditdError)[]> {
    return sendBatch((parts) => this.#serve(parts * BATCH_MS, options), path, all, this.#warn);
  }

  #serve(defaultMs: number, options?: CallOptions): Call {
    const ms = options?.timeoutMs ?? this.#options.timeoutMs ?? defaultMs;
    return new Call(this.#endpoint, this.#options.retries ?? 2, ms, options?.signal);
  }

  #manage(options?: CallOptions, retries = this.#options.retries ?? 2): Call {
    const ms = options?.timeoutMs ?? this.#options.managementTimeoutMs ?? MANAGEMENT_MS;
    return new Call(this.#endpoint, retries, ms, options?.signal);
  }

  readonly #warn = (name: string, error: Error): void => {
    if (this.#options.onFallback) this.#options.onFallback(name, error);
    else console.warn(`banditd: serving the fallback for "${name}": ${error.message}`);
  };
}

function get<T>(path: string, read: Reader<T>): Step<T> {
  return { method: "GET", path, read, repeatable: true };
}

function post<T>(path: string, request: object, read: Reader<T>): Step<T> {
  return { method: "POST", path, body: stringify(request), read, repeatable: true };
}
