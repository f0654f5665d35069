// Talks to one server, with timeouts and retries, and errors that never show the password.
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type ClickHouseClient, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { isProfpipeError, ProfpipeError } from "@profpipe/core";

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
const OLD_WRAPPING = /Code: \d+, e\.displayText\(\) = (DB::\w+: )?|, e\.what\(\) = .*/g;

export class Connection {
  readonly #name: string;
  readonly #client: ClickHouseClient;
  readonly #password: string;
  readonly #timeout: number;
  /** That of the latest statement. */
  #signal: AbortSignal | undefined;

  /** @param name - For messages. */
  constructor(name: string, url: string, options: ConnectionOptions) {
    const { env } = process;
    const { timeout = Number(env.CLICKHOUSE_TIMEOUT || 60) } = options;
    if (!(timeout > 0 && timeout < 1e6)) {
      throw new ProfpipeError("usage", "CLICKHOUSE_TIMEOUT must be a number of seconds, above 0");
    }
    this.#name = name;
    this.#timeout = timeout;
    this.#password = options.password ?? env.CLICKHOUSE_PASSWORD ?? "";
    this.#client = createClient({
      url,
      username: options.user || env.CLICKHOUSE_USER || "default",
      password: this.#password,
      application: "profpipe",
      request_timeout: timeout * 1000,
      log: { level: ClickHouseLogLevel.OFF },
    });
  }

  /** The rows of a query. */
  select<Row>(query: string): Promise<Row[]> {
    return this.retrying("unreadable", async () => {
      const result = await this.#client.query({
        query,
        format: "JSONEachRow",
        abort_signal: this.#deadline(),
        // A fault must come as an error, and neither as fewer rows nor in the middle of them.
        clickhouse_settings: { wait_end_of_query: 1, skip_unavailable_shards: 0 },
      });
      return result.json<Row>();
    });
  }

  /** Runs a statement that may be repeated. */
  async command(query: string): Promise<void> {
    await this.retrying("unwritable", () =>
      this.#client.command({
        query,
        abort_signal: this.#deadline(),
        clickhouse_settings: { wait_end_of_query: 1 },
      }),
    );
  }

  /** Tries once, and returns when every shard has its rows. */
  async insert(query: string, chunks: Iterable<Uint8Array>): Promise<void> {
    const { stream } = await this.#client.exec({
      query,
      values: Readable.from(chunks, { objectMode: false }),
      abort_signal: this.#deadline(),
      clickhouse_settings: { wait_end_of_query: 1, insert_distributed_sync: 1 },
    });
    await stream.toArray();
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
          throw new ProfpipeError(code, reason, { source: this.#name, hint: fault.hint });
        }
        await sleep(WAITS_MS[attempt]);
      }
    }
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  #deadline(): AbortSignal {
    return (this.#signal = AbortSignal.timeout(this.#timeout * 1000));
  }

  #faultOf({ message, code }: NodeJS.ErrnoException): {
    reason: string;
    mayPass: boolean;
    hint?: string;
  } {
    if (this.#signal?.aborted || message.startsWith("Timeout error")) {
      const hint = "CLICKHOUSE_TIMEOUT sets the seconds to wait.";
      return { reason: `no answer within ${this.#timeout} s`, mayPass: true, hint };
    }
    const text = this.#password ? message.replaceAll(this.#password, "***") : message;
    const line = text.trim().split("\n")[0] || String(code);
    const reason = line.replace(OLD_WRAPPING, "").slice(0, 400).replace(/\.$/, "");
    // The client finds the server's code only in the messages of newer versions.
    const number = Number(/^Code: (\d+)/.exec(message)?.[1] ?? code);
    if ([192, 193, 194, 516].includes(number)) {
      const hint = "Set CLICKHOUSE_USER and CLICKHOUSE_PASSWORD.";
      return { reason: "the user or the password is wrong", mayPass: false, hint };
    }
    if (/CERT|SIGNATURE/.test(String(code))) {
      const hint = "For a private authority, name its certificate in NODE_EXTRA_CA_CERTS.";
      return { reason, mayPass: false, hint };
    }
    if (Number.isNaN(number)) {
      const hint = "The address needs the HTTP port: usually 8123, or 8443 for clickhouses://.";
      return { reason, mayPass: true, hint };
    }
    if (/keeper|DDL background thread/i.test(reason)) {
      const hint =
        "Without ClickHouse Keeper, name each further server of the cluster (--node HOST:PORT).";
      return { reason, mayPass: false, hint };
    }
    const isShardDown = number === 279;
    return {
      reason: isShardDown ? `a shard does not answer (${reason})` : reason,
      mayPass: PASSING.includes(number),
    };
  }
}
