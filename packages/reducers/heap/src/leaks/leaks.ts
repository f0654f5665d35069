import {
  createReducer,
  type Field,
  type Reducer,
  type ReducerOptions,
  type Table,
} from "@profpipe/core";
import { notListed } from "../objects.js";
import { provenance } from "../selection.js";
import { explained } from "../why/one-object.js";
import { findCallbacks, splitByCallback } from "./callbacks.js";
import { detailsOf } from "./details.js";
import { findExamples } from "./examples.js";
import { alignDumps } from "./history.js";
import { reconcile, type Reconciliation, type ResidentGrowth } from "./resident.js";
import { idIn, type LeakRow, restRow, rowOf } from "./rows.js";
import { type Leak, selectLeaks } from "./select-leaks.js";
import { Series, type Span } from "./series.js";
import { change, findSuspects } from "./suspects.js";

export interface LeaksOptions extends ReducerOptions {
  /** Keeps the first so many rows. */
  readonly limit?: number;
  /** Drops holders that grew by fewer bytes. By default, what looks like noise is dropped. */
  readonly min?: number;
  /** Also lists growth in the runtime's machinery, such as compiled code. */
  readonly internal?: boolean;
  /** Gives each holder and example its `why`, for a reader who will not have the last heap at hand. */
  readonly explain?: boolean;
}

export interface LeaksTable extends Table<LeakRow> {
  /** The reachable bytes in the first dump and in the last, and the difference. */
  readonly before: number;
  readonly after: number;
  readonly delta: number;
  /** The sources that were compared. One that was taken at exit may be left out. */
  readonly dumps: readonly string[];
  /** The bytes by which the holders grew, also those beyond the limit. */
  readonly growth: number;
  /** There is none unless every dump states its resident memory. */
  readonly resident?: ResidentGrowth;
  /** The growth of each row that is a `rest`, whatever the limit. */
  readonly rests: readonly { readonly name: string; readonly weight: number }[];
}

const LAST_LEFT_OUT =
  "The last dump is left out: it is smaller, as when a program lets go of its data at exit.";
const ONLY_AT_EXIT =
  "These dumps cannot rule out a leak: the second was taken at exit, when a program may have let go of its data. Take more dumps.";

/** A last dump under this share of the first suggests that the two were swapped. */
const SHRUNK = 0.9;

/** A dump at exit is left out if it lacks either share. */
const FREED_AT_EXIT = { ofGrowth: 0.1, ofHeap: 0.01 };

/** How many rows get their details in text. JSON has them in every row. */
const ROWS_WITH_DETAILS = 3;

const SUMMARY: readonly Field[] = [
  { key: "before", title: "before", unit: "bytes" },
  { key: "after", title: "after", unit: "bytes" },
  { key: "delta", title: "change", unit: "bytes", signed: true },
];

/**
 * Ranks the holders that grow over two or more heaps of one program, given oldest first, and names
 * the deepest one that explains each growth. It compares paths and sizes, not addresses, so a
 * container that churns without growing is not listed.
 *
 * @example
 * ```ts
 * read(["before.json", "after.json"], luauHeap()).pipe(leaks({ limit: 5 }));
 * ```
 */
export function leaks(options: LeaksOptions = {}): Reducer<LeaksTable> {
  return createReducer((from) => {
    const series = new Series();
    return {
      add: (event) => series.add(event),
      report: () => compare(series, { ...options, from }),
    };
  }, options);
}

/** What grew over some dumps. */
interface Findings extends Span, Reconciliation {
  readonly found: readonly Leak[];
  /** The bytes by which they grew, and those that were left out as the runtime's own. */
  readonly growth: number;
  readonly machinery: number;
}

function compare(series: Series, options: LeaksOptions): LeaksTable {
  const { limit = Infinity, min = 0 } = options;
  function examine(span: Span): Findings {
    const suspects = findSuspects(alignDumps(span.dumps)).flatMap(splitByCallback);
    const { found, machinery } = selectLeaks(suspects, span.last, series.census, options);
    const growth = growthOf(found.map(({ suspect }) => suspect));
    return { ...span, found, growth, machinery, ...reconcile(span.dumps, growth, machinery) };
  }
  const { whole, beforeExit } = series.finish(options.from);
  const [all, early] = [examine(whole), beforeExit && examine(beforeExit)];
  const findings = early && wasFreedAtExit(early, all) ? early : all;
  const { dumps, last, found, growth, resident } = findings;

  const listed = found.slice(0, limit);
  const suspects = listed.map(({ suspect }) => suspect);
  const [callbacks, examples] = [findCallbacks(last, suspects), findExamples(last, suspects)];
  const explain = <Row extends { id?: string }>(row: Row): Row =>
    options.explain ? explained(last.heap, row) : row;
  const holders = listed.map((leak, i) =>
    explain({
      ...rowOf(leak, callbacks[i], examples[i].map(explain)),
      ...idIn(last, leak.suspect.holder.group),
    }),
  );
  const rests = findings.rests.map(restRow).filter(({ bytes }) => bytes >= min);
  const rows = rests.reduce(insertBySize, holders).slice(0, limit);
  const available = found.length + rests.length;

  const before = dumps[0].groups[0].totalBytes;
  const after = dumps[dumps.length - 1].groups[0].totalBytes;
  const origins = findings === all ? series.origins : series.origins.slice(0, -1);
  return {
    kind: "table",
    ...provenance(origins, options),
    before,
    after,
    delta: after - before,
    dumps: origins.map(({ source }) => source),
    growth,
    ...(resident && { resident }),
    rests: rests.map(({ name, bytes }) => ({ name, weight: bytes })),
    summary: SUMMARY,
    notes: [
      ...(findings === all ? [] : [LAST_LEFT_OUT]),
      ...notesOn(findings, after < before * SHRUNK, options),
      ...rows
        .slice(0, ROWS_WITH_DETAILS)
        .flatMap((row) => (row.keepsSliced ? aboutSlices(row) : [])),
    ],
    columns: available > 0 ? columnsFor(dumps.length) : [],
    rows,
    ...(rows.length > 0 && { related: detailsOf(rows.slice(0, ROWS_WITH_DETAILS)) }),
    ...(available > rows.length && { omitted: available - rows.length }),
  };
}

/** True when much growth is missing from the dump at exit. What grew only then must not be lost either. */
function wasFreedAtExit(early: Findings, all: Findings): boolean {
  const [before, after] = [early, all].map(({ growth, rests }) => growth + growthOf(rests));
  const heapBytes = early.dumps[early.dumps.length - 1].reachable;
  return (
    before - after > Math.min(before * FREED_AT_EXIT.ofGrowth, heapBytes * FREED_AT_EXIT.ofHeap)
  );
}

function growthOf(all: readonly { readonly bytes: readonly number[] }[]): number {
  return all.reduce((sum, { bytes }) => sum + change(bytes), 0);
}

function notesOn(findings: Findings, hasShrunk: boolean, { spell }: LeaksOptions): string[] {
  const { dumps, found, rests, machinery } = findings;
  const atExit = dumps[dumps.length - 1].facts?.atExit;
  const isClear = found.length + rests.length === 0;
  const isInconclusive = atExit && dumps.length === 2 && (isClear || hasShrunk);
  return [
    ...(isInconclusive ? [ONLY_AT_EXIT] : isClear ? ["No holder grew by more than noise."] : []),
    ...(hasShrunk && !atExit ? ["The heap shrank. Are the dumps given oldest first?"] : []),
    ...findings.notes,
    ...(machinery > 0 ? [notListed(machinery, spell, " more")] : []),
  ];
}

function aboutSlices({ path }: LeakRow): string {
  return `The slices in ${path} keep their whole parent strings alive. Keep copies, as structuredClone(text) makes.`;
}

function insertBySize(rows: readonly LeakRow[], row: LeakRow): LeakRow[] {
  const at = rows.findIndex(({ bytes }) => bytes < row.bytes);
  return rows.toSpliced(at < 0 ? rows.length : at, 0, row);
}

function columnsFor(dumps: number): Field[] {
  return [
    { key: "bytes", title: "growth", unit: "bytes", signed: true },
    { key: "count", title: "objects", unit: "count", signed: true },
    ...(dumps > 2 ? [{ key: "trend", title: "trend" }] : []),
    { key: "gained", title: "gained" },
    { key: "path", title: "holder" },
  ];
}
