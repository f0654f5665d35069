import type { NoOptions, SourcePlugin } from "@profpipe/core";
import {
  type Backend,
  type CaptureRow,
  type Columns,
  type Contents,
  type Selection,
  sourceOf,
  Store,
  type TableName,
} from "@profpipe/store";
import { parseServer } from "./address.js";
import { Connection, type ConnectionOptions } from "./connection.js";
import { Database, NO_REPLICAS } from "./database.js";
import { prune } from "./prune.js";
import { Reader } from "./reader.js";
import { encode } from "./rows.js";
import { Statements, TABLE_NAMES } from "./sql.js";

export interface ClickHouseOptions extends ConnectionOptions {
  /** For a new store: spreads its tables over this cluster of the server's configuration. */
  readonly cluster?: string;
  /**
   * The `HOST:PORT` of each further server of the cluster. Tables are then made and pruned on each
   * in turn. Without them that is done `ON CLUSTER`, which needs ClickHouse Keeper.
   */
  readonly nodes?: readonly string[];
}

/** A store at `clickhouse://HOST:PORT/DATABASE`, or `clickhouses://` for TLS. Close it after use. */
export function clickhouseStore(address: string, options: ClickHouseOptions = {}): Store {
  return new Store(new ClickHouse(address, options));
}

/** Let a query read `clickhouse://HOST:PORT/DATABASE?LABEL=VALUE&since=7d`, also with TLS. */
export function clickhouseSources(options: ConnectionOptions = {}): SourcePlugin<NoOptions>[] {
  return ["clickhouse", "clickhouses"].map((name): SourcePlugin<NoOptions> => {
    const source = sourceOf(name, (place) => clickhouseStore(place, options));
    // The query is checked for a password too, before any message can repeat it.
    return { ...source, open: async (...args) => (parseServer(args[0]), source.open(...args)) };
  });
}

class ClickHouse implements Backend {
  readonly name: string;
  readonly #database: Database;
  readonly #reader: Reader;
  readonly #cluster: string;

  constructor(address: string, { cluster = "", nodes = [], ...options }: ClickHouseOptions) {
    const { url, user, database } = parseServer(address);
    const settings = { ...options, user: options.user ?? user };
    this.name = address.split("?")[0];
    const server = new Connection(this.name, url, settings);
    const others = nodes.map((node) => {
      const name = `${address.split(":")[0]}://${node}/${database}`;
      return new Connection(name, parseServer(name).url, settings);
    });
    this.#database = new Database(server, others, new Statements(database));
    this.#reader = new Reader(this.#database);
    this.#cluster = cluster;
  }

  create(): Promise<void> {
    return this.#database.create(this.#cluster);
  }

  async stored(ids: readonly bigint[]): Promise<Set<bigint>> {
    return new Set((await this.#reader.wholeLoads(ids)).keys());
  }

  write(day: string, attempt: () => Record<TableName, Columns>): Promise<void> {
    const { server, sql } = this.#database;
    return server.retrying("unwritable", async () => {
      const tables = attempt();
      // Stacks and frames are most of the bytes, and the day's earlier captures had most of them.
      tables.frames = await this.#newRows("frames", tables.frames, day);
      tables.stacks = await this.#newRows("stacks", tables.stacks, day);
      for (const table of TABLE_NAMES) {
        if (Object.values(tables[table])[0].length === 0) continue;
        await server.write(sql.insert(table), encode(table, day, tables[table]));
      }
    });
  }

  async captures(selection: Selection): Promise<CaptureRow[]> {
    await this.#database.open();
    return this.#reader.captures(selection);
  }

  read(
    groups: readonly (readonly CaptureRow[])[],
    known: ReadonlyMap<bigint, unknown>,
  ): Promise<Contents> {
    return this.#reader.read(groups, known);
  }

  async doubt(): Promise<string | undefined> {
    const reason = await this.#database.replicas(await this.#database.open(), false);
    return reason && `${reason}. ${NO_REPLICAS}`;
  }

  prune(before: string): Promise<string[]> {
    return prune(this.#database, before);
  }

  close(): Promise<void> {
    return this.#database.close();
  }

  async #newRows(table: "frames" | "stacks", columns: Columns, day: string): Promise<Columns> {
    const ids = (table === "frames" ? columns.frame : columns.stack) as readonly bigint[];
    const present = await this.#reader.present(table, ids, day);
    const isNew = (_: unknown, i: number): boolean => !present.has(ids[i]);
    return Object.fromEntries(
      Object.entries(columns).map(([name, values]) => [name, values.filter(isNew)]),
    );
  }
}
