// Reads a store's tables, and checks that no row is missing.
import { PairIndex } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import {
  type CaptureRow,
  type Contents,
  dayOf,
  type FrameRow,
  type Selection,
  type Series,
  type TableName,
} from "@profpipe/store";
import type { Connection } from "./connection.js";
import type { Database } from "./database.js";
import { decode } from "./rows.js";
import type { Statements } from "./sql.js";

type Groups = readonly (readonly CaptureRow[])[];

interface SumRow extends Omit<Series, "stacks" | "values"> {
  readonly part: number;
  /** The halves of the stacks' ids, which are far quicker to parse than the whole. */
  readonly lows: number[];
  readonly highs: number[];
  readonly totals: number[];
  readonly row_count: number;
}

/** Even together, they keep a statement within the server's usual limit of 256 KiB. */
const [MOST_IDS, MOST_LOADS] = [10_000, 2000];
const CAPTURES_SHOWN = 5;
const LIMITED = "Lift the user's limits on results: max_result_rows, max_result_bytes and limit.";

export class Reader {
  readonly #database: Database;
  readonly #server: Connection;
  readonly #sql: Statements;

  constructor(database: Database) {
    this.#database = database;
    this.#server = database.server;
    this.#sql = database.sql;
  }

  async captures(selection: Selection): Promise<CaptureRow[]> {
    const count = (): Promise<number> => this.#server.value(this.#sql.captureCount(selection));
    const before = await count();
    const rows = await this.#server.select(this.#sql.captures(selection));
    const captures = rows.map((row) => decode<CaptureRow>("captures", row));
    const found = new Set(captures.map(({ capture }) => capture)).size;
    // A prune may have come between.
    if (found >= before || found >= (await count())) return captures;
    throw this.#database.error(
      "unreadable",
      `the server gave ${found} of ${before} captures`,
      LIMITED,
    );
  }

  /** In place of a load that lacks rows, it reads a whole one of the same capture. */
  async read(groups: Groups, known: ReadonlyMap<bigint, unknown>): Promise<Contents> {
    const first = await this.#contents(groups, known);
    if (typeof first !== "string") return first;

    const whole = await this.wholeLoads(groups.flat().map(({ capture }) => capture));
    const damaged = groups.flat().filter(({ capture }) => !whole.has(capture));
    if (damaged.length > 0) {
      const ids = damaged.slice(0, CAPTURES_SHOWN).map(({ capture }) => capture);
      const more = damaged.length > ids.length ? ` and ${damaged.length - ids.length} more` : "";
      const hint = `If the store was being pruned, try again. Otherwise add these captures again: ${ids.join(", ")}${more}.`;
      throw this.#database.error("unreadable", first, hint);
    }
    const mended = groups.map((group) => group.map((row) => whole.get(row.capture) ?? row));
    const second = await this.#contents(mended, known);
    if (typeof second !== "string") return second;
    throw this.#database.error("unreadable", second, LIMITED);
  }

  /** By capture, a load that has all its samples, and on its own day their stacks and frames. */
  async wholeLoads(ids: readonly bigint[]): Promise<Map<bigint, CaptureRow>> {
    const byDay = new Map<string, CaptureRow[]>();
    for (const chunk of chunksOf(ids)) {
      for (const row of await this.captures({ ids: chunk.map(String) })) {
        cached(byDay, dayOf(row.time), () => []).push(row);
      }
    }
    const whole = new Map<bigint, CaptureRow>();
    for (const [day, rows] of byDay) {
      for (let i = 0; i < rows.length; i += MOST_LOADS) {
        const some = await this.#wholeOf(day, rows.slice(i, i + MOST_LOADS));
        for (const row of some) whole.set(row.capture, row);
      }
    }
    return whole;
  }

  /** Those of these frames or stacks that a day has. */
  async present(table: TableName, ids: readonly bigint[], day: string): Promise<Set<bigint>> {
    return new Set(await this.#ids(ids, (chunk) => this.#sql.present(table, chunk, [day])));
  }

  async #wholeOf(day: string, rows: readonly CaptureRow[]): Promise<CaptureRow[]> {
    const loads = rows.map(({ load }) => load);
    const counts = await this.#server.value<[string, string][]>(this.#sql.rowCounts(day, loads));
    const countOf = new Map(counts.map(([load, count]) => [BigInt(load), Number(count)]));

    const used = await this.#server.value<string[]>(this.#sql.ofSamples("stack", day, loads));
    const lost = new Set(used.map(BigInt));
    const stacks = await this.#stacks([...lost], [day]);
    const frames = await this.present("frames", framesOf(stacks), day);
    for (const [id, ids] of stacks) if (ids.every((frame) => frames.has(frame))) lost.delete(id);
    const lacking = new Set(
      await this.#ids([...lost], (chunk) => this.#sql.ofSamples("load", day, loads, chunk)),
    );
    return rows.filter(
      ({ load, row_count }) => (countOf.get(load) ?? 0) === row_count && !lacking.has(load),
    );
  }

  /** The contents, or a sentence about what they lack. */
  async #contents(groups: Groups, known: ReadonlyMap<bigint, unknown>): Promise<Contents | string> {
    const captures = groups.flat();
    const days = [...new Set(captures.map(({ time }) => dayOf(time)))];
    const rows = await this.#server.select<SumRow>(this.#sql.sums(groups, days));
    if (rowCount(rows) !== rowCount(captures))
      return lack("samples", rowCount(rows), rowCount(captures));

    const samples = groups.map((): Series[] => []);
    const stackIds = new Set<bigint>();
    const met = new PairIndex();
    for (const { part, totals: values, lows, highs, ...series } of rows) {
      const stacks = new BigInt64Array(lows.length);
      const halves = new Int32Array(stacks.buffer);
      for (let i = 0; i < lows.length; i++) {
        [halves[2 * i], halves[2 * i + 1]] = [lows[i], highs[i]];
        const isNew = met.size === met.intern(lows[i], highs[i]);
        if (isNew && !known.has(stacks[i])) stackIds.add(stacks[i]);
      }
      samples[part].push({ ...series, stacks, values });
    }
    const stacks = await this.#stacks([...stackIds], days);
    if (stacks.size !== stackIds.size) return lack("stacks", stacks.size, stackIds.size);
    const frameIds = framesOf(stacks);
    const frames = await this.#lookUp<FrameRow>("frames", frameIds, days);
    if (frames.length !== frameIds.length) return lack("frames", frames.length, frameIds.length);
    return { samples, stacks, frames: new Map(frames.map((row) => [row.frame, row])) };
  }

  async #stacks(ids: readonly bigint[], days: readonly string[]): Promise<Map<bigint, bigint[]>> {
    const rows = await this.#lookUp<{ stack: bigint; frames: bigint[] }>("stacks", ids, days);
    return new Map(rows.map(({ stack, frames }) => [stack, frames]));
  }

  async #lookUp<Row>(
    table: TableName,
    ids: readonly bigint[],
    days: readonly string[],
  ): Promise<Row[]> {
    const rows: Row[] = [];
    for (const chunk of chunksOf(ids)) {
      const found = await this.#server.select(this.#sql.lookUp(table, chunk, days));
      for (const row of found) rows.push(decode(table, row));
    }
    return rows;
  }

  async #ids(ids: readonly bigint[], query: (chunk: bigint[]) => string): Promise<bigint[]> {
    const found: string[][] = [];
    for (const chunk of chunksOf(ids)) found.push(await this.#server.value(query(chunk)));
    return found.flat().map(BigInt);
  }
}

/** In order, so that each statement reads a stretch of the index of its own. */
function* chunksOf(ids: readonly bigint[]): Iterable<bigint[]> {
  const sorted = new BigInt64Array(ids).sort();
  for (let i = 0; i < sorted.length; i += MOST_IDS) yield [...sorted.subarray(i, i + MOST_IDS)];
}

function framesOf(stacks: ReadonlyMap<bigint, bigint[]>): bigint[] {
  return [...new Set([...stacks.values()].flat())];
}

function rowCount(all: readonly { row_count: number }[]): number {
  return all.reduce((sum, each) => sum + each.row_count, 0);
}

function lack(table: TableName, found: number, expected: number): string {
  return `these captures should have ${expected} rows of ${table}, but have ${found}`;
}
