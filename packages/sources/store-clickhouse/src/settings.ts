// The settings that statements rely on. A user's profile may have any others, may forbid changes,
// and an old server knows only some of them.
import { ProfpipeError } from "@profpipe/core";
import { type Json, ServerError } from "./answer.js";
import { quote } from "./sql.js";

export type Values = Readonly<Record<string, string>>;
export type Purpose = "read" | "write";

/** Without these, rows would be missing or wrong and nothing would show it. */
const NEEDED: Values = {
  read_overflow_mode: "throw",
  read_overflow_mode_leaf: "throw",
  group_by_overflow_mode: "throw",
  sort_overflow_mode: "throw",
  distinct_overflow_mode: "throw",
  set_overflow_mode: "throw",
  timeout_overflow_mode: "throw",
  timeout_overflow_mode_leaf: "throw",
  offset: "0",
  additional_table_filters: "",
  additional_result_filter: "",
  skip_unavailable_shards: "0",
  distributed_group_by_no_merge: "0",
  use_query_cache: "0",
  apply_deleted_mask: "1",
  output_format_json_quote_64bit_floats: "0",
};

const NEEDED_TO_WRITE: Values = {
  insert_distributed_sync: "1",
  wait_for_async_insert: "1",
  insert_deduplication_token: "",
  data_type_default_nullable: "0",
};

/** These do no harm while all the settings beside them are 0. */
const ACTS_WITH: Readonly<Record<string, readonly string[]>> = {
  read_overflow_mode: ["max_rows_to_read", "max_bytes_to_read"],
  read_overflow_mode_leaf: ["max_rows_to_read_leaf", "max_bytes_to_read_leaf"],
  group_by_overflow_mode: ["max_rows_to_group_by"],
  sort_overflow_mode: ["max_rows_to_sort", "max_bytes_to_sort"],
  distinct_overflow_mode: ["max_rows_in_distinct", "max_bytes_in_distinct"],
  set_overflow_mode: ["max_rows_in_set", "max_bytes_in_set"],
  timeout_overflow_mode: ["max_execution_time", "max_estimated_execution_time"],
  timeout_overflow_mode_leaf: ["max_execution_time_leaf"],
  wait_for_async_insert: ["async_insert"],
};

/** Without these, the worst is an error. A result that was cut shows, since its rows are counted. */
const WANTED: Values = {
  result_overflow_mode: "throw",
  max_result_rows: "0",
  max_result_bytes: "0",
  limit: "0",
  join_overflow_mode: "throw",
  transfer_overflow_mode: "throw",
  dialect: "clickhouse",
  aggregate_functions_null_for_empty: "0",
  empty_result_for_aggregation_by_empty_set: "0",
  optimize_skip_unused_shards: "0",
  fallback_to_stale_replicas_for_distributed_queries: "0",
  send_progress_in_http_headers: "0",
};

const WANTED_TO_READ: Values = {
  // The server cancels only the queries that run with `readonly`.
  cancel_http_readonly_queries_on_client_close: "1",
  readonly: "2",
  // A server that shares its storage with others then sees all that they wrote.
  select_sequential_consistency: "1",
};

const WANTED_TO_WRITE: Values = {
  async_insert: "0",
  // Rows that mend a store are the same as those that it lost.
  insert_deduplicate: "0",
  deduplicate_insert: "disable",
  insert_shard_id: "0",
  distributed_ddl_output_mode: "throw",
  max_partition_size_to_drop: "0",
};

const NAMES = [NEEDED, NEEDED_TO_WRITE, WANTED, WANTED_TO_READ, WANTED_TO_WRITE]
  .flatMap(Object.keys)
  .concat(...Object.values(ACTS_WITH));
/** One row, which no limit on results can shorten. */
const PROFILE = `SELECT groupArray([name, value]) AS pairs FROM system.settings WHERE name IN (${NAMES.map(quote).join(",")}) FORMAT JSONEachRow`;
/** The server's codes for a setting that is unknown, read-only or constrained. */
const REFUSED = [115, 164, 452];

type Send = (query: string, settings: Values) => Promise<Json[]>;

/** Finds out, once for each purpose, which settings to send to a server. */
export class Settings {
  readonly #name: string;
  readonly #send: Send;
  readonly #seconds: number;
  readonly #agreed: Partial<Record<Purpose, Values>> = {};
  #profile: Values | undefined;

  /** @param seconds - When the client gives a statement up, and so the server should. */
  constructor(name: string, send: Send, seconds: number) {
    this.#name = name;
    this.#send = send;
    this.#seconds = seconds;
  }

  async to(purpose: Purpose): Promise<Values> {
    return (this.#agreed[purpose] ??= await this.#negotiate(purpose));
  }

  /** False for a setting that the server is too old for. Ask after a statement. */
  mayExist(name: string): boolean {
    return !this.#profile || name in this.#profile;
  }

  async #negotiate(purpose: Purpose): Promise<Values> {
    // A profile can break even this query. Every setting is then tried.
    const profile = (this.#profile ??= await this.#valuesWith({}).catch((error: unknown) => {
      if (error instanceof ServerError) return undefined;
      throw error;
    }));
    const { readonly = "0" } = profile ?? {};
    // The server's own refusal of the write says it best.
    if (purpose === "write" && readonly !== "0") return {};

    const needed = { ...NEEDED, ...(purpose === "write" && NEEDED_TO_WRITE) };
    const all = {
      ...needed,
      ...WANTED,
      ...(purpose === "write" ? WANTED_TO_WRITE : WANTED_TO_READ),
      max_execution_time: String(Math.ceil(this.#seconds)),
    };
    // Those that the profile has right are sent too, since a shard has a profile of its own.
    const isWorthSending = ([name, value]: [string, string]): boolean =>
      this.mayExist(name) &&
      (name !== "readonly" || readonly === "0") &&
      (readonly !== "1" || profile?.[name] !== value);
    const pins = new Map(Object.entries(all).filter(isWorthSending));
    this.#check(needed, await this.#dropRefused(pins));
    return Object.fromEntries(pins);
  }

  /** Takes out the settings that the server refuses, and gives the values that then hold. */
  async #dropRefused(pins: Map<string, string>): Promise<Values | undefined> {
    for (;;) {
      try {
        return await this.#valuesWith(Object.fromEntries(pins));
      } catch (error) {
        const isRefusal = error instanceof ServerError && REFUSED.includes(error.number);
        const refused = isRefusal && error.message.split(/\W+/).find((word) => pins.has(word));
        if (!refused) throw error;
        pins.delete(refused);
      }
    }
  }

  async #valuesWith(settings: Values): Promise<Values | undefined> {
    const [row] = await this.#send(PROFILE, settings);
    const pairs = (row?.pairs ?? []) as [string, string][];
    const values = Object.fromEntries(
      pairs.map(([name, value]) => [name, value.replace(/^{}$/, "")]),
    );
    return "readonly" in values ? values : undefined;
  }

  #check(needed: Values, actual: Values | undefined): void {
    const hint = "Change that in the user's profile, or allow the user to change settings.";
    const refusal = (reason: string): ProfpipeError =>
      new ProfpipeError("usage", reason, { source: this.#name, hint });
    if (!actual) throw refusal("the user's profile leaves rows out of results, as `offset` does");
    const isOn = (name: string): boolean => Number(actual[name] ?? 0) !== 0;
    for (const [name, value] of Object.entries(needed)) {
      if ((actual[name] ?? value) === value || ACTS_WITH[name]?.some(isOn) === false) continue;
      throw refusal(`the user's profile fixes ${name}, and exact figures need it to be '${value}'`);
    }
  }
}
