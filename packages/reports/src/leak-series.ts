// One thread's dumps. A peak that passed is no part of their series, and gets a comparison of its own.
import { formatValue, type InputSource, type Table } from "@profpipe/core";
import {
  CHURN,
  describePatterns,
  isChurn,
  OUTSIDE,
  parseDumpName,
  PEAK,
} from "@profpipe/core/internal";
import type { LeakRow, LeaksTable } from "@profpipe/reducer-heap";
import { concatMap, map, type Observable, of } from "rxjs";

export interface LeaksReport extends LeaksTable {
  /** The highest dump of a recording, if later ones are lower, and the holders that had grown by then. */
  readonly peak?: {
    readonly dump: string;
    readonly bytes: number;
    readonly rows: readonly LeakRow[];
  };
  /** True if the program ended for lack of memory after the last dump. */
  readonly outOfMemory?: boolean;
  /** With `max`: whether no holder grew by more. */
  readonly passed?: boolean;
}

export interface Thread {
  readonly folder: string;
  readonly dumps: readonly InputSource[];
}

/** One dump gives no report. */
export interface ThreadReport extends Thread {
  readonly table: LeaksReport | undefined;
}

const ROWS_AT_PEAK = 5;
const LEFT_OVER =
  "The resident memory that no holder has may be what the allocator has kept from the peak.";
const CRASH = "Memory ran out.";
const ONE_DUMP = "Only one dump is not at the peak, and one cannot show a leak. Record for longer.";

export interface Reports {
  readonly compare: (dumps: readonly InputSource[]) => Observable<LeaksTable>;
  readonly holders: (dump: InputSource) => Observable<Table<{ readonly path: string }>>;
}

/** After a crash, even one dump has something to say. */
export function hasReport({ dumps }: Thread): boolean {
  return dumps.length > 1 || parseDumpName(dumps[0])?.kind === "out-of-memory";
}

export function reportOnThread(
  thread: Thread,
  { compare, holders }: Reports,
): Observable<ThreadReport> {
  const { dumps } = thread;
  if (!hasReport(thread)) return of({ ...thread, table: undefined });
  if (dumps.length === 1)
    return holders(dumps[0]).pipe(map((held) => ({ ...thread, table: afterEarlyCrash(held) })));
  const orderOf = (dump: InputSource): number => parseDumpName(dump)?.order ?? NaN;
  const peak = dumps.find(
    (dump) =>
      parseDumpName(dump)?.kind === "peak" && dumps.some((other) => orderOf(other) > orderOf(dump)),
  );
  const series = dumps.filter((dump) => dump !== peak);
  const finish = (table: LeaksReport): ThreadReport => ({ ...thread, table: withHeadline(table) });
  if (!peak) return compare(series).pipe(map(finish));

  const base = series.findLast((dump) => orderOf(dump) < orderOf(peak)) ?? series[0];
  return compare([base, peak]).pipe(
    concatMap((atPeak) =>
      (series.length > 1 ? compare(series) : of(withoutSeries(atPeak))).pipe(
        map((table) => finish(withPeak(table, atPeak))),
      ),
    ),
  );
}

function afterEarlyCrash(held: Table<{ readonly path: string }>): LeaksReport {
  const { origins, captures, rows } = held;
  const dumps = origins.map(({ source }) => source);
  const notes = [
    `${CRASH}${rows.length > 0 ? ` In its only dump, ${rows[0].path} holds most.` : ""}`,
  ];
  const related = [{ ...held, name: "What held the memory", origins: [], captures: undefined }];
  return {
    ...withoutSeries({ origins, captures, dumps, before: 0 }),
    notes,
    related,
    outOfMemory: true,
  };
}

function withoutSeries({
  origins,
  captures,
  dumps,
  before,
}: Pick<LeaksTable, "origins" | "captures" | "dumps" | "before">): LeaksTable {
  const figures = { before, after: before, delta: 0, growth: 0, largest: 0, rests: [] };
  const table = { columns: [], rows: [], notes: [ONE_DUMP], inconclusive: true };
  return { kind: "table", origins, captures, dumps, ...figures, ...table };
}

function withPeak(
  table: LeaksTable,
  { dumps, after: bytes, rows: all, columns }: LeaksTable,
): LeaksReport {
  const rows = all.filter(({ rest }) => !rest);
  const size = formatValue(bytes, "bytes");
  const atPeak: Table = {
    kind: "table",
    name: `At the peak of ${size}, in ${dumps[1]}`,
    origins: [],
    columns,
    rows: rows.slice(0, ROWS_AT_PEAK).filter((row) => row.bytes >= rows[0].bytes / 100),
  };
  const text = `a peak of at least ${size} that passed${rows.length > 0 ? `, in ${rows[0].path}` : ""}`;
  const allocated = Math.max(
    0,
    ...(table.captures ?? []).map(({ counters }) => counters.dump_allocated_bytes ?? 0),
  );
  const isLeftOver = table.rests.length > 0 && table.rests.every(({ weight }) => weight <= bytes);
  const others = (table.patterns ?? []).filter(
    ({ kind }) =>
      (kind !== CHURN || isChurn(allocated, bytes)) && !(kind === OUTSIDE && isLeftOver),
  );
  return {
    ...table,
    peak: { dump: dumps[1], bytes, rows },
    patterns: [{ kind: PEAK, text }, ...others],
    notes: [...(table.notes ?? []), ...(isLeftOver ? [LEFT_OVER] : [])],
    related: [atPeak, ...(table.related ?? [])],
  };
}

function withHeadline(table: LeaksReport): LeaksReport {
  const outOfMemory = parseDumpName(table.dumps.at(-1))?.kind === "out-of-memory";
  const most = table.rows.find(({ rest }) => !rest);
  const crash = `${CRASH}${most ? ` By the last dump, ${most.path} had grown most.` : ""}`;
  const notes = [
    ...(outOfMemory ? [crash] : describePatterns(table.patterns ?? [])),
    ...(table.notes ?? []),
  ];
  return { ...table, notes, ...(outOfMemory && { outOfMemory }) };
}
