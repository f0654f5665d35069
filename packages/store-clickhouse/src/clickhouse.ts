import { ProfpipeError, type SourcePlugin } from "@profpipe/core";
import {
  type Backend,
  type CaptureRow,
  checkVersion,
  type Columns,
  type Contents,
  dayOf,
  type FrameRow,
  type Selection,
  type Series,
  sourceOf,
  Store,
  type TableName,
} from "@profpipe/store";
import { parseServer } from "./address.js";
import { Connection, type ConnectionOptions } from "./connection.js";
import { decode, encode } from "./rows.js";
import { quote, Statements, TABLE_NAMES } from "./sql.js";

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
export function clickhouseSources(options: ConnectionOptions = {}): SourcePlugin[] {
  return ["clickhouse", "clickhouses"].map((name): SourcePlugin => {
    const source = sourceOf(name, (place) => clickhouseStore(place, options));
    // The query is checked for a password too, before any message can repeat it.
    return { ...source, open: async (...args) => (parseServer(args[0]), source.open(...args)) };
  });
}

interface SumRow extends Omit<Series, "stacks" | "values"> {
  readonly part: number;
  readonly stacks: string[];
  readonly totals: number[];
  readonly row_count: number;
}

type Json = Readonly<Record<string, unknown>>;

/** So many ids keep a statement within the server's usual limit of 256 KiB. */
const MOST_IDS = 10_000;

class ClickHouse implements Backend {
  readonly name: string;
  readonly #server: Connection;
  readonly #nodes: readonly Connection[];
  readonly #sql: Statements;
  readonly #cluster: string;

  constructor(address: string, { cluster = "", nodes = [], ...options }: ClickHouseOptions) {
    const { url, user, database } = parseServer(address);
    const settings = { ...options, user: options.user ?? user };
    this.name = address.split("?")[0];
    this.#server = new Connection(this.name, url, settings);
    this.#nodes = nodes.map((node) => {
      const name = `${address.split(":")[0]}://${node}/${database}`;
      return new Connection(name, parseServer(name).url, settings);
    });
    this.#sql = new Statements(database);
    this.#cluster = cluster;
  }

  async create(): Promise<void> {
    const [found, cluster] = [await this.#layout(), this.#cluster];
    if (found !== undefined && cluster === "") return;
    if (found !== undefined && found !== cluster) {
      const where = found ? `the cluster "${found}"` : "this server alone";
      const hint = "Name a new database, and copy the captures with `profpipe store add`.";
      throw this.#error("usage", `the store is there already, on ${where}`, hint);
    }
    if (cluster) await this.#checkCluster(cluster);
    await this.#everywhere(cluster, (on) => this.#sql.create(cluster, on));
    // A shard that was left out has no tables, and makes this fail.
    if (cluster) await this.captures({ last: 1 });
  }

  stored(ids: readonly bigint[]): Promise<Set<bigint>> {
    return this.#present("captures", ids);
  }

  write(day: string, attempt: () => Record<TableName, Columns>): Promise<void> {
    return this.#server.retrying("unwritable", async () => {
      const tables = attempt();
      // Stacks are most of the bytes, and the day's earlier captures had most of them.
      const { stack: ids, frames } = tables.stacks as { stack: bigint[]; frames: bigint[][] };
      const present = await this.#present("stacks", ids, [day]);
      const isNew = (_: unknown, i: number): boolean => !present.has(ids[i]);
      tables.stacks = { stack: ids.filter(isNew), frames: frames.filter(isNew) };
      for (const table of TABLE_NAMES.slice(tables.stacks.stack.length > 0 ? 0 : 2)) {
        await this.#server.insert(this.#sql.insert(table), encode(table, day, tables[table]));
      }
    });
  }

  async captures(selection: Selection): Promise<CaptureRow[]> {
    await this.#existingLayout();
    const rows = await this.#server.select<Json>(this.#sql.captures(selection));
    return rows.map((row) => decode("captures", row));
  }

  async read(
    groups: readonly (readonly CaptureRow[])[],
    known: ReadonlyMap<bigint, unknown>,
  ): Promise<Contents> {
    const captures = groups.flat();
    const days = [...new Set(captures.map(({ time }) => dayOf(time)))];
    const rows = await this.#server.select<SumRow>(this.#sql.sums(groups, days));
    const count = (all: readonly { row_count: number }[]): number =>
      all.reduce((sum, each) => sum + each.row_count, 0);
    this.#expect("samples", count(rows), count(captures));

    const samples = groups.map((): Series[] => []);
    const stackIds = new Set<bigint>();
    for (const { part, totals: values, stacks: texts, ...series } of rows) {
      const stacks = texts.map(BigInt);
      samples[part].push({ ...series, stacks, values });
      for (const id of stacks) if (!known.has(id)) stackIds.add(id);
    }
    const stacks = await this.#lookUp<{ stack: bigint; frames: bigint[] }>(
      "stacks",
      stackIds,
      days,
    );
    const frameIds = new Set(stacks.flatMap(({ frames }) => frames));
    const frames = await this.#lookUp<FrameRow>("frames", frameIds, days);
    return {
      samples,
      stacks: new Map(stacks.map((row) => [row.stack, row.frames])),
      frames: new Map(frames.map((row) => [row.frame, row])),
    };
  }

  async prune(before: string): Promise<string[]> {
    const cluster = await this.#existingLayout();
    const daysOf = async (table: TableName): Promise<string[]> =>
      (await this.#server.select<{ date: string }>(this.#sql.daysBefore(table, before)))
        .map(({ date }) => date)
        .sort();
    const pruned = await daysOf("captures");
    for (const table of TABLE_NAMES.toReversed()) {
      const days = await daysOf(table);
      await this.#everywhere(cluster, (on) =>
        days.map((day) => this.#sql.drop(table, day, cluster, on)),
      );
      // Otherwise a capture would be left without its rows.
      if ((await daysOf(table)).length === 0) continue;
      const hint =
        "Name every server of the cluster (--node), and add no such old captures meanwhile.";
      throw this.#error("unwritable", `a shard still has ${table} from before ${before}`, hint);
    }
    return pruned;
  }

  async close(): Promise<void> {
    await Promise.all([this.#server, ...this.#nodes].map((server) => server.close()));
  }

  /** The store's cluster, which is empty on a single server, or `undefined` if there is no store. */
  async #layout(): Promise<string | undefined> {
    if ((await this.#server.select(this.#sql.hasLayout())).length === 0) return undefined;
    const [layout] = await this.#server.select<{ version: number; cluster_name: string }>(
      this.#sql.layout(),
    );
    checkVersion(layout.version, this.name);
    return layout.cluster_name;
  }

  async #existingLayout(): Promise<string> {
    const cluster = await this.#layout();
    if (cluster !== undefined) return cluster;
    throw this.#error("unreadable", "there is no store here", "`profpipe store add` makes one.");
  }

  async #checkCluster(cluster: string): Promise<void> {
    const servers = await this.#server.select<{ replica_num: number }>(this.#sql.replicas(cluster));
    if (servers.length === 0) {
      const hint = "Clusters are named under remote_servers in its configuration.";
      throw this.#error("usage", `the server has no cluster "${cluster}"`, hint);
    }
    if (servers.some((server) => server.replica_num > 1)) {
      const hint =
        "A replica that lags would lack captures. Name a cluster with one server a shard.";
      throw this.#error("usage", `the cluster "${cluster}" has replicas`, hint);
    }
  }

  async #everywhere(cluster: string, statements: (on: string) => string[]): Promise<void> {
    const on = cluster && this.#nodes.length === 0 ? ` ON CLUSTER ${quote(cluster)}` : "";
    for (const server of cluster ? [...this.#nodes, this.#server] : [this.#server]) {
      for (const statement of statements(on)) await server.command(statement);
    }
  }

  async #present(
    table: TableName,
    ids: readonly bigint[],
    days?: readonly string[],
  ): Promise<Set<bigint>> {
    const rows = await this.#inChunks(ids, (chunk) => this.#sql.present(table, chunk, days));
    return new Set(rows.map(({ id }) => BigInt(id as string)));
  }

  async #lookUp<Row>(table: TableName, ids: Set<bigint>, days: readonly string[]): Promise<Row[]> {
    const rows = await this.#inChunks([...ids], (chunk) => this.#sql.lookUp(table, chunk, days));
    this.#expect(table, rows.length, ids.size);
    return rows.map((row) => decode(table, row));
  }

  async #inChunks(ids: readonly bigint[], query: (chunk: bigint[]) => string): Promise<Json[]> {
    // In order, so that each statement reads a stretch of the index of its own.
    const sorted = new BigInt64Array(ids).sort();
    const rows: Json[][] = [];
    for (let i = 0; i < sorted.length; i += MOST_IDS) {
      rows.push(await this.#server.select<Json>(query([...sorted.subarray(i, i + MOST_IDS)])));
    }
    return rows.flat();
  }

  #expect(table: TableName, found: number, expected: number): void {
    if (found === expected) return;
    const hint = "If the store was being pruned, try again. Otherwise a shard has lost data.";
    const reason = `these captures should have ${expected} rows of ${table}, but have ${found}`;
    throw this.#error("unreadable", reason, hint);
  }

  #error(code: ProfpipeError["code"], reason: string, hint: string): ProfpipeError {
    return new ProfpipeError(code, reason, { source: this.name, hint });
  }
}
