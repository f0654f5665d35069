// The statements, in the SQL that ClickHouse 18.16 and today's versions share. Those with a
// `result` give one row.
import {
  type CaptureRow,
  type ColumnType,
  dayOf,
  type Selection,
  STORE_VERSION,
  type TableName,
  TABLES,
} from "@profpipe/store";

/** A view, made last, that has the layout's version and the cluster's name. */
export const LAYOUT = "profpipe_store";
export const TABLE_NAMES: readonly TableName[] = Object.keys(TABLES) as TableName[];

const OUR_NAMES = [LAYOUT, ...TABLE_NAMES.flatMap((table) => [table, `${table}_local`])]
  .map(quote)
  .join(",");

const TYPES: Record<ColumnType, string> = {
  id: "UInt64",
  ids: "Array(UInt64)",
  int: "Int32",
  float: "Float64",
  flag: "UInt8",
  time: "Int64",
  text: "String",
  "text?": "Nullable(String)",
};

const KEYS: Record<TableName, { engine: string; order: string; shard: string }> = {
  frames: { engine: "ReplacingMergeTree", order: "frame", shard: "frame" },
  stacks: { engine: "ReplacingMergeTree", order: "stack", shard: "stack" },
  samples: { engine: "MergeTree", order: "load", shard: "stack" },
  captures: { engine: "MergeTree", order: "capture", shard: "capture" },
};

export interface Definition {
  readonly name: string;
  readonly engine: string;
  /** What follows the engine's name. */
  readonly details: string;
  /** Each as its name and type. */
  readonly columns: readonly string[];
}

/** Old servers have no query parameters. No byte of such a literal can end it, or the statement. */
export function quote(text: string): string {
  const escaped = [...Buffer.from(text)].map((byte) => {
    const character = String.fromCharCode(byte);
    return /[\w .,:"-]/.test(character) ? character : `\\x${byte.toString(16).padStart(2, "0")}`;
  });
  return `'${escaped.join("")}'`;
}

export class Statements {
  readonly #database: string;

  /** @param database - Letters, digits, `_` and `-`. */
  constructor(database: string) {
    this.#database = database;
  }

  #table(name: string): string {
    return `\`${this.#database}\`.${name}`;
  }

  /** The tables of a store. On a cluster, each has a local one that holds a shard's rows. */
  definitions(cluster: string): Definition[] {
    return TABLE_NAMES.flatMap((table) => {
      const { engine, order, shard } = KEYS[table];
      const typed = Object.entries(TABLES[table]).map(([name, type]) => `${name} ${TYPES[type]}`);
      const columns = ["day Date", ...typed];
      const local = localName(table, cluster);
      // A query picks single loads and stacks, for which the usual 8,192 rows a mark are many.
      const details = ` PARTITION BY day ORDER BY ${order} SETTINGS index_granularity = 1024`;
      const stored = { name: local, engine, details, columns };
      const spread = `(${[cluster, this.#database, local].map(quote).join(", ")}, ${shard})`;
      return cluster
        ? [stored, { name: table, engine: "Distributed", details: spread, columns }]
        : [stored];
    });
  }

  /** @param on - `ON CLUSTER` and its name, where the server is to pass the statement on. */
  create(cluster: string, on: string): string[] {
    const tables = this.definitions(cluster).map(
      ({ name, engine, details, columns }) =>
        `CREATE TABLE IF NOT EXISTS ${this.#table(name)}${on} (${columns.join(", ")}) ENGINE = ${engine}${details}`,
    );
    return [`CREATE DATABASE IF NOT EXISTS \`${this.#database}\`${on}`, ...tables];
  }

  mark(cluster: string, on: string): string {
    return `CREATE VIEW IF NOT EXISTS ${this.#table(LAYOUT)}${on} AS SELECT ${STORE_VERSION} AS version, ${quote(cluster)} AS cluster_name`;
  }

  layout(): string {
    return `SELECT [toString(version), cluster_name] AS result FROM ${this.#table(LAYOUT)}`;
  }

  /**
   * The name, engine and partition key of the tables that have our names.
   *
   * @param across - A cluster, to ask each of its servers. Otherwise only this one is asked.
   */
  tables(across = ""): string {
    return `SELECT groupArray([name, engine, partition_key]) AS result FROM ${system("tables", across)} WHERE database = ${quote(this.#database)} AND name IN (${OUR_NAMES})`;
  }

  /** The table, and the name and type, of their columns. Computed ones take no part in an insert. */
  columns(across = ""): string {
    return `SELECT groupArray([table, concat(name, ' ', type)]) AS result FROM ${system("columns", across)} WHERE database = ${quote(this.#database)} AND table IN (${OUR_NAMES}) AND default_kind NOT IN ('MATERIALIZED', 'ALIAS')`;
  }

  databaseEngine(): string {
    return `SELECT groupArray(engine) AS result FROM system.databases WHERE name = ${quote(this.#database)}`;
  }

  hasRows(name: string): string {
    return `SELECT count() > 0 AS result FROM ${this.#table(name)}`;
  }

  /** The most servers that one of the cluster's shards has; 0 if there is no such cluster. */
  replicas(cluster: string): string {
    return `SELECT max(replica_num) AS result FROM system.clusters WHERE cluster = ${quote(cluster)}`;
  }

  insert(table: TableName): string {
    const columns = Object.keys(TABLES[table]).join(", ");
    return `INSERT INTO ${this.#table(table)} (day, ${columns}) FORMAT RowBinary`;
  }

  /** Which of these keys a table has. */
  present(table: TableName, ids: readonly bigint[], days: readonly string[]): string {
    const key = KEYS[table].order;
    return `SELECT groupUniqArray(toString(${key})) AS result FROM ${this.#table(table)} WHERE ${among(key, ids, days)}`;
  }

  /** The distinct values of a column, in those rows of `samples` that have these loads and stacks. */
  ofSamples(
    column: "load" | "stack",
    day: string,
    loads: readonly bigint[],
    stacks?: readonly bigint[],
  ): string {
    const also = stacks ? ` AND ${among("stack", stacks)}` : "";
    return `SELECT arrayMap(id -> toString(id), groupUniqArray(${column})) AS result FROM ${this.#table("samples")} WHERE ${among("load", loads, [day])}${also}`;
  }

  /** How many rows of `samples` each of these loads has, unless it has none. */
  rowCounts(day: string, loads: readonly bigint[]): string {
    const counts = `SELECT load, count() AS counted FROM ${this.#table("samples")} WHERE ${among("load", loads, [day])} GROUP BY load`;
    return `SELECT groupArray([toString(load), toString(counted)]) AS result FROM (${counts})`;
  }

  /** The rows of `frames` or `stacks` with these keys. */
  lookUp(table: TableName, ids: readonly bigint[], days: readonly string[]): string {
    const key = KEYS[table].order;
    return `SELECT ${columnsOf(table)} FROM ${this.#table(table)} WHERE ${among(key, ids, days)} LIMIT 1 BY ${key}`;
  }

  captureCount(selection: Selection): string {
    return `SELECT toFloat64(uniqExact(capture)) AS result FROM ${this.#selected(selection)}`;
  }

  captures(selection: Selection): string {
    return `SELECT ${columnsOf("captures")} FROM ${this.#selected(selection)}`;
  }

  /** With `last`, also all that are as new as the oldest of those: the store breaks such ties. */
  #selected(selection: Selection): string {
    const { last } = selection;
    const all = `${this.#table("captures")} WHERE ${matching(selection)}`;
    if (last === undefined || last === Infinity) return all;
    const newest = `SELECT time FROM ${all} ORDER BY time DESC LIMIT 1 BY capture LIMIT ${Number(last)}`;
    return `${all} AND time >= (SELECT min(time) FROM (${newest}))`;
  }

  /** One row for each series of each group, with `row_count` for the rows that were summed. */
  sums(groups: readonly (readonly CaptureRow[])[], days: readonly string[]): string {
    const loads = groups.flat().map(({ load }) => load);
    // The first element makes the list one of UInt64, however small the loads are.
    const ofLoad = (numbers: readonly number[]): string =>
      `transform(load, [${2n ** 63n}, ${loads.join(",")}], [0, ${numbers.join(",")}], 0)`;
    const part = ofLoad(groups.flatMap((captures, i) => captures.map(() => i)));
    const rank = ofLoad(groups.flatMap((captures) => captures.map((_, i) => i)));
    const series = "part, section, kind, labels, metric";
    const ordinal = `${rank} * ${2 ** 32} + ordinal`;
    // A capture alone is summed already, and its rows then stay nearly in order.
    const [figures, summing] =
      loads.length === groups.length
        ? ["value AS total, ordinal AS lowest, 1 AS summed", ""]
        : [
            `sum(value) AS total, min(${ordinal}) AS lowest, count() AS summed`,
            ` GROUP BY ${series}, stack`,
          ];
    return (
      `SELECT ${series}, groupArray(toInt32(stack)) AS lows, groupArray(toInt32(bitShiftRight(stack, 32))) AS highs, ` +
      "groupArray(toFloat64(lowest)) AS ordinals, groupArray(total) AS totals, toFloat64(sum(summed)) AS row_count " +
      `FROM (SELECT ${part} AS part, section, kind, labels, metric, stack, ${figures} FROM ${this.#table("samples")} ` +
      `WHERE ${among("load", loads, days)}${summing}) GROUP BY ${series}`
    );
  }

  daysBefore(table: TableName, day: string): string {
    return `SELECT arraySort(arrayMap(each -> toString(each), groupUniqArray(day))) AS result FROM ${this.#table(table)} WHERE day < toDate(${quote(day)})`;
  }

  drop(table: TableName, day: string, cluster: string, on: string): string {
    return `ALTER TABLE ${this.#table(localName(table, cluster))}${on} DROP PARTITION ${quote(day)}`;
  }

  deleteRows(table: TableName, day: string, cluster: string, on: string): string {
    return `ALTER TABLE ${this.#table(localName(table, cluster))}${on} DELETE WHERE day = toDate(${quote(day)})`;
  }
}

function system(table: string, cluster: string): string {
  return cluster ? `cluster(${quote(cluster)}, system, ${table})` : `system.${table}`;
}

function matching({ labels = {}, since, until, ids }: Selection): string {
  const has = (name: string, value: string): string =>
    `position(labels, ${quote(`${JSON.stringify(name)}:${JSON.stringify(value)}`)}) > 0`;
  const day = (time: Date): string => quote(dayOf(Math.min(Math.max(+time, 0), Date.UTC(2100, 0))));
  const conditions = [
    "1",
    since && `day >= toDate(${day(since)}) AND time >= ${+since}`,
    until && `day <= toDate(${day(until)}) AND time < ${+until}`,
    ids && among("capture", [0n, ...ids.map(BigInt)]),
    ...Object.entries(labels).map(
      ([name, values]) =>
        `(${["0", ...[values].flat().map((value) => has(name, value))].join(" OR ")})`,
    ),
  ];
  return conditions.filter(Boolean).join(" AND ");
}

function localName(table: TableName, cluster: string): string {
  return cluster ? `${table}_local` : table;
}

function among(key: string, ids: readonly bigint[], days?: readonly string[]): string {
  const onDays = days ? `day IN (${days.map(quote).join(",")}) AND ` : "";
  return `${onDays}${key} IN (${ids.join(",")})`;
}

/** Long integers come as text, under the column's name and `_`. JSON would round them. */
function columnsOf(table: TableName): string {
  const asText: Partial<Record<ColumnType, (name: string) => string>> = {
    id: (name) => `toString(${name})`,
    time: (name) => `toString(${name})`,
    ids: (name) => `arrayMap(id -> toString(id), ${name})`,
  };
  return Object.entries(TABLES[table])
    .map(([name, type]) => (asText[type] ? `${asText[type](name)} AS ${name}_` : name))
    .join(", ");
}
