import {
  createReducer,
  type Field,
  formatValue,
  type Reducer,
  type ReducerOptions,
  type Table,
} from "@profpipe/core";
import type { MemoryPattern } from "@profpipe/core/internal";
import { notListed } from "../objects.js";
import { provenance } from "../selection.js";
import { SITE_NOTES, type SiteOptions } from "../sites/allocated-at.js";
import { explained } from "../why/one-object.js";
import { findCallbacks, splitByCallback } from "./callbacks.js";
import { detailsOf } from "./details.js";
import { findExamples } from "./examples.js";
import { alignDumps } from "./history.js";
import { patternsOf } from "./patterns.js";
import { reconcile, type Reconciliation, type ResidentGrowth } from "./resident.js";
import { idIn, type LeakRow, restRow, rowOf, sitesIn } from "./rows.js";
import { type Leak, selectLeaks } from "./select-leaks.js";
import { Series, type Span } from "./series.js";
import { findSites } from "./sites.js";
import { change, findSuspects } from "./suspects.js";

export interface LeaksOptions extends ReducerOptions, SiteOptions {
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
  /** The most by which one holder or rest grew, whatever the limit. */
  readonly largest: number;
  /** True if the dumps cannot rule out a leak, since the program was ending at the second of two. */
  readonly inconclusive?: boolean;
  /** The bytes that came after the last dump but one, and were let go of as the program ended. */
  readonly unseen?: number;
  /** The most that it can have let go of beside those, and the most garbage that it had had before. */
  readonly lastMoments?: { readonly bytes: number; readonly garbage: number };
  /** What a recording shows. Other dumps have none. */
  readonly patterns?: readonly MemoryPattern[];
}

const LAST_LEFT_OUT =
  "The last dump is left out: it is smaller, as when a program lets go of its data at exit.";
const NO_LEAK = "No holder grew by more than noise.";
const ONLY_AT_EXIT =
  "These dumps cannot rule out a leak: the second was taken at exit, when a program may have let go of its data. Take more dumps.";

/** Less is what a program has in hand at any moment. */
const LEAST_UNSEEN_BYTES = 2 ** 20;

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
  const sites = findSites(last, suspects, series.census, options);
  const explain = <Row extends { id?: string }>(row: Row): Row =>
    options.explain ? explained(last.heap, row) : row;
  const holders = listed.map((leak, i) =>
    explain({
      ...rowOf(leak, callbacks[i], examples[i].map(explain)),
      ...idIn(last, leak.suspect.holder.group),
      ...sitesIn(sites?.[i], change(leak.suspect.bytes)),
    }),
  );
  const rests = findings.rests.map(restRow).filter(({ bytes }) => bytes >= min);
  const rows = rests.reduce(insertBySize, holders).slice(0, limit);
  const available = found.length + rests.length;

  const before = dumps[0].groups[0].totalBytes;
  const after = dumps[dumps.length - 1].groups[0].totalBytes;
  const origins = findings === all ? series.origins : series.origins.slice(0, -1);
  const hasShrunk = after < before * SHRUNK;
  const atExit = dumps[dumps.length - 1].facts?.atExit === true;
  const { unseen: lost = 0, unweighed = 0, garbage = 0 } = whole.dumps.at(-1)?.facts ?? {};
  const unseen = lost >= LEAST_UNSEEN_BYTES ? lost : undefined;
  const isClear = found.length + findings.rests.length === 0;
  const inconclusive = atExit && dumps.length === 2 && (isClear || hasShrunk);
  const grown = [...found.map(({ suspect }) => suspect), ...findings.rests];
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
    largest: grown.reduce((most, { bytes }) => Math.max(most, change(bytes)), 0),
    ...(inconclusive && { inconclusive }),
    ...(unseen && { unseen }),
    ...(unweighed >= LEAST_UNSEEN_BYTES && { lastMoments: { bytes: unweighed, garbage } }),
    patterns: patternsOf(dumps, [...holders, ...rests]),
    summary: SUMMARY,
    notes: [
      ...(findings === all ? [] : [LAST_LEFT_OUT]),
      ...(inconclusive ? [ONLY_AT_EXIT] : isClear && !unseen ? [NO_LEAK] : []),
      ...(unseen ? [aboutUnseen(unseen)] : []),
      ...(hasShrunk && !atExit ? ["The heap shrank. Are the dumps given oldest first?"] : []),
      ...findings.notes,
      ...(findings.machinery > 0 ? [notListed(findings.machinery, options.spell, " more")] : []),
      ...(last.heap.sites && holders.length > 0 ? SITE_NOTES[last.heap.sites.basis] : []),
      ...rows
        .slice(0, ROWS_WITH_DETAILS)
        .flatMap((row) => (row.keepsSliced ? aboutSlices(row) : [])),
    ],
    columns: available > 0 ? columnsFor(dumps.length, sites !== undefined) : [],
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

function aboutUnseen(bytes: number): string {
  return `The heap grew by at least ${formatValue(bytes, "bytes")} more, which no dump has, since the program let go of it as it ended. To see who held it, dump more often, or end the work with process.exit().`;
}

function aboutSlices({ path }: LeakRow): string {
  return `The slices in ${path} keep their whole parent strings alive. Keep copies, as structuredClone(text) makes.`;
}

function insertBySize(rows: readonly LeakRow[], row: LeakRow): LeakRow[] {
  const at = rows.findIndex(({ bytes }) => bytes < row.bytes);
  return rows.toSpliced(at < 0 ? rows.length : at, 0, row);
}

function columnsFor(dumps: number, hasSites: boolean): Field[] {
  return [
    { key: "bytes", title: "growth", unit: "bytes", signed: true },
    { key: "count", title: "objects", unit: "count", signed: true },
    ...(dumps > 2 ? [{ key: "trend", title: "trend" }] : []),
    { key: "gained", title: "gained" },
    ...(hasSites ? [{ key: "site", title: "allocated at" }] : []),
    { key: "path", title: "holder" },
  ];
}
