// Talks to one server, with timeouts and retries, and errors that never show the password.
import { addAbortSignal, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type ClickHouseClient, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { isProfpipeError, ProfpipeError, type Wording } from "@profpipe/core";
import { type Json, readRows, reasonOf, ServerError } from "./answer.js";
import { Settings, type Values } from "./settings.js";

export interface ConnectionOptions {
  /** By default the address's, then `CLICKHOUSE_USER`, then `default`. */
  readonly user?: string;
  /** By default `CLICKHOUSE_PASSWORD`. */
  readonly password?: string;
  /** The seconds that one statement may take. By default `CLICKHOUSE_TIMEOUT`, or 60. */
  readonly timeout?: number;
}

const WAITS_MS = [250, 1000];
/** The server's codes for faults that may pass: timeouts, the network, overload and a shard down. */
const PASSING = [3, 32, 159, 202, 203, 209, 210, 252, 279, 319, 425, 519];
const WRONG_LOGIN = [192, 193, 194, 516];
const SHARD_DOWN = 279;

class NoAnswer extends Error {}

/** Says whether a statement failed with this code of the server's. */
export function failedWith(error: unknown, number: number): boolean {
  return (error as { serverCode?: number }).serverCode === number;
}

export class Connection {
  /** For messages. */
  readonly name: string;
  /** The seconds that a statement may take. */
  readonly timeout: number;
  readonly settings: Settings;
  readonly #client: ClickHouseClient;
  readonly #secrets: readonly string[];

  constructor(name: string, url: string, options: ConnectionOptions) {
    const { env } = process;
    const { timeout = Number(env.CLICKHOUSE_TIMEOUT || 60) } = options;
    if (!(timeout > 0 && timeout < 1e6)) {
      throw new ProfpipeError("usage", "CLICKHOUSE_TIMEOUT must be a number of seconds, above 0");
    }
    const username = options.user || env.CLICKHOUSE_USER || "default";
    const password = options.password ?? env.CLICKHOUSE_PASSWORD ?? "";
    this.name = name;
    this.timeout = timeout;
    this.settings = new Settings(name, (query, values) => this.#send(query, values), timeout);
    // A proxy's error page may repeat the header that has the password.
    this.#secrets = password
      ? [Buffer.from(`${username}:${password}`).toString("base64"), password]
      : [];
    this.#client = createClient({
      url,
      username,
      password,
      application: "profpipe",
      request_timeout: timeout * 1000,
      log: { level: ClickHouseLogLevel.OFF },
    });
  }

  /** The rows of a query. A user's limit on results may cut them, so check their number. */
  select<Row = Json>(query: string): Promise<Row[]> {
    return this.retrying("unreadable", async () => {
      const settings = await this.settings.to("read");
      return (await this.#send(`${query} FORMAT JSONEachRow`, settings)) as Row[];
    });
  }

  /** The `result` of a query that aggregates to one row, which no limit on results can shorten. */
  async value<Value>(query: string): Promise<Value> {
    const rows = await this.select<{ result: Value }>(query);
    if (rows.length === 1) return rows[0].result;
    const hint = "Look for settings in the user's profile that leave rows out.";
    const reason = `a query for one row gave ${rows.length}`;
    throw new ProfpipeError("unreadable", reason, { source: this.name, hint });
  }

  /** Runs a statement that may be repeated. */
  command(query: string): Promise<void> {
    return this.retrying("unwritable", () => this.write(query));
  }

  /** Tries a statement once, and returns when every shard has done it. Call it inside `retrying`. */
  async write(query: string, chunks?: Iterable<Uint8Array>): Promise<void> {
    // ON CLUSTER answers with a row for each server.
    const settings = { ...(await this.settings.to("write")), default_format: "JSONEachRow" };
    await this.#send(query, settings, chunks && Readable.from(chunks, { objectMode: false }));
  }

  async retrying<T>(code: "unreadable" | "unwritable", work: () => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        if (isProfpipeError(error)) throw error;
        const fault = this.#faultOf(error as Error);
        if (!fault.mayPass || attempt === WAITS_MS.length) {
          const reason = `cannot ${code === "unreadable" ? "read" : "write"}: ${fault.reason}`;
          // Without its cause, whose text and request may hold the password.
          const failure = new ProfpipeError(code, reason, { source: this.name, hint: fault.hint });
          throw Object.assign(failure, { serverCode: (error as Partial<ServerError>).number });
        }
        await sleep(WAITS_MS[attempt]);
      }
    }
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #send(query: string, settings: Values, values?: Readable): Promise<Json[]> {
    const signal = AbortSignal.timeout(this.timeout * 1000);
    try {
      const { stream, http_status_code: status } = await this.#client.exec({
        query,
        values,
        abort_signal: signal,
        clickhouse_settings: { ...settings, wait_end_of_query: 1 },
        // The client would keep only a part of the reason.
        ignore_error_response: true,
      });
      return await readRows(addAbortSignal(signal, stream), status === 200);
    } catch (error) {
      throw signal.aborted || (error as Error).message.startsWith("Timeout error")
        ? new NoAnswer()
        : error;
    }
  }

  #faultOf(error: NodeJS.ErrnoException): { reason: string; mayPass: boolean; hint?: Wording } {
    if (error instanceof NoAnswer) {
      const hint = "CLICKHOUSE_TIMEOUT sets the seconds to wait.";
      return { reason: `no answer within ${this.timeout} s`, mayPass: true, hint };
    }
    const reason = reasonOf(error, this.#secrets);
    if (/CERT|SIGNATURE/.test(String(error.code))) {
      const hint = "For a private authority, name its certificate in NODE_EXTRA_CA_CERTS.";
      return { reason, mayPass: false, hint };
    }
    if (!(error instanceof ServerError)) {
      const hint = "The address needs the HTTP port: usually 8123, or 8443 for clickhouses://.";
      return { reason, mayPass: true, hint };
    }
    if (WRONG_LOGIN.includes(error.number)) {
      const hint = "Set CLICKHOUSE_USER and CLICKHOUSE_PASSWORD.";
      return { reason: `the user or the password is wrong (${reason})`, mayPass: false, hint };
    }
    if (/keeper|DDL background thread/i.test(reason)) {
      const hint: Wording = (spell) =>
        `Without ClickHouse Keeper, name each further server of the cluster (${spell("nodes", "HOST:PORT")}).`;
      return { reason, mayPass: false, hint };
    }
    return {
      reason: error.number === SHARD_DOWN ? `a shard does not answer (${reason})` : reason,
      mayPass: PASSING.includes(error.number),
    };
  }
}
