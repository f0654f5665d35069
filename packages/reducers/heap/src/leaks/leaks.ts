import {
  createReducer,
  type Field,
  type Reducer,
  type ReducerOptions,
  type Table,
} from "@profpipe/core";
import { notListed, several } from "../objects.js";
import type { PathGroup } from "../paths/groups.js";
import { isPlumbing } from "../paths/machinery.js";
import { pathText, targetText } from "../paths/step.js";
import { provenance } from "../selection.js";
import { explained, type Explanation } from "../why/one-object.js";
import { findBulk } from "./bulk.js";
import { findCallbacks, splitByCallback } from "./callbacks.js";
import { findExamples, type LeakExample } from "./examples.js";
import { alignDumps, type History } from "./history.js";
import { type Trend, trendOf } from "./ranking.js";
import { reconcile, type Reconciliation, type ResidentGrowth, type Rest } from "./resident.js";
import { type Gain, type Leak, selectLeaks } from "./select-leaks.js";
import { Series, type Span } from "./series.js";
import { keepsSlicedStrings } from "./slices.js";
import type { Survey } from "./survey.js";
import { change, findSuspects, type Suspect } from "./suspects.js";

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

/** A holder that grows. */
export interface LeakRow {
  /** A shortest strong path to it. */
  readonly path: string;
  /** Its id in the last dump or, of several with like paths, that of one. The roots have none. */
  readonly id?: string;
  /** How many holders have that path, if there are several. */
  readonly holders?: number;
  /** With `explain`: why the holder is alive. */
  readonly why?: Explanation;
  /** Its class. */
  readonly name: string;
  /** How many more objects and bytes it holds in the last dump than in the first. */
  readonly count: number;
  readonly bytes: number;
  /** The bytes that it holds in each dump. */
  readonly sizes: readonly number[];
  readonly trend: Trend;
  /** What it gained, such as `150 × Visitor`; empty if it only got larger. */
  readonly gained: string;
  /** The functions that the new entries refer to, such as the callback of timers. */
  readonly callbacks: readonly string[];
  readonly examples: readonly LeakExample[];
  /** The deepest path under which more than half of the growth lies. */
  readonly through: string;
  /** That path or, if the growth divides there, each branch with a tenth of it or more. */
  readonly parts: readonly LeakPart[];
  /** The paths of others that refer to most of what it gained, and would keep it alive too. */
  readonly alsoHeldBy: readonly string[];
  /** True when most of the growth is in strings of which it holds only slices. */
  readonly keepsSliced?: boolean;
  /** True for resident memory that no holder has, such as `(outside the JavaScript heap)`. */
  readonly rest?: boolean;
}

/** Some of a holder's growth: all that lies at a path and beyond. */
export interface LeakPart {
  readonly path: string;
  readonly bytes: number;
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

function restRow(rest: Rest): LeakRow {
  const { name, bytes } = rest;
  return {
    ...{ path: name, name, rest: true, count: 0, bytes: change(bytes), sizes: bytes },
    ...{
      trend: trendOf(rest),
      gained: "",
      callbacks: [],
      examples: [],
      through: name,
      parts: [],
      alsoHeldBy: [],
    },
  };
}

function rowOf(
  { suspect, coHolders, gainOf }: Leak,
  callbacks: readonly string[],
  examples: readonly LeakExample[],
): LeakRow {
  const { holder, objects, bytes } = suspect;
  const { trunk, branches } = findBulk(suspect);
  return {
    path: textOf(holder.group),
    name: holder.group.step.class,
    count: change(objects),
    bytes: change(bytes),
    sizes: bytes,
    trend: trendOf(suspect),
    gained: gainText(suspect, gainOf),
    callbacks,
    examples,
    through: textOf(trunk.history.group),
    parts: branches.map((each) => ({ path: textOf(each.history.group), bytes: each.bytes })),
    alsoHeldBy: coHolders.map(textOf),
    ...(keepsSlicedStrings(suspect) && { keepsSliced: true }),
  };
}

function idIn({ heap, groups }: Survey, group: PathGroup): Pick<LeakRow, "id" | "holders"> {
  const object = groups.all[group.index] === group ? groups.groupOf.indexOf(group.index) : -1;
  return object < 0
    ? {}
    : { id: heap.id(object), ...(group.count > 1 && { holders: group.count }) };
}

function gainText({ members, parts }: Suspect, gainOf: Gain): string {
  const weightOf = (history: History): number =>
    (gainOf(history) * history.group.totalBytes) / history.group.count;
  const heaviest = most(members, weightOf);
  // Of a page that fills up, the elements say more than the layout boxes on the way to them.
  const isNameless = heaviest && isPlumbing(heaviest.group) && heaviest.group.step.title === "";
  const named = isNameless
    ? parts.filter(({ group }) => isPlumbing(group) && group.step.title)
    : [];
  const instead = most(named, weightOf);
  const gained = instead ?? heaviest;
  if (!gained) return "";
  const what = targetText(gained.group.step);
  const alike = (instead ? named : members).filter(({ group }) => targetText(group.step) === what);
  const fresh = alike.reduce((sum, each) => sum + gainOf(each), 0);
  const net = alike.reduce((sum, { count }) => sum + change(count), 0);
  // A few old objects move between the holder's own paths, which makes `fresh` too low.
  const more = fresh * 2 >= net ? net : fresh;
  return more > 0 ? several(more, what) : "";
}

/** What else there is to know of the first rows, which would not fit in them. */
function detailsOf(rows: readonly LeakRow[]): Table[] {
  const holder: Field = { key: "holder", title: "holder" };
  // Programs that read the JSON know the first holder's rows by this property.
  const clue = (row: number, text: string): object => (row === 0 ? { clue: text } : {});
  const tables = [
    {
      name: "Functions that the new entries refer to",
      columns: [{ key: "callback", title: "function" }, holder],
      rows: rows.flatMap(({ path, callbacks, parts }) =>
        callbacks
          .filter((callback) => !parts.some((part) => part.path.includes(callback)))
          .map((callback) => ({ callback, holder: path })),
      ),
    },
    {
      name: "Where the new memory is",
      columns: [
        { key: "bytes", title: "growth", unit: "bytes", signed: true },
        { key: "share", title: "of its holder's", unit: "ratio" },
        { key: "path", title: "path" },
      ],
      rows: rows.flatMap(({ path, bytes, through, parts }, row) =>
        parts
          .filter((part) => part.path !== path && part.path !== `${path}[*]`)
          .map((part) => ({
            ...(part.path === through && clue(row, "mostly")),
            ...part,
            share: part.bytes / bytes,
          })),
      ),
    },
    {
      name: "What else keeps the new objects alive",
      columns: [holder, { key: "path", title: "also held by" }],
      rows: rows.flatMap(({ path, alsoHeldBy }, row) =>
        alsoHeldBy.map((other) => ({ ...clue(row, "also held by"), holder: path, path: other })),
      ),
    },
  ];
  return tables
    .filter((table) => table.rows.length > 0)
    .map((table) => ({ kind: "table", origins: [], ...table }));
}

function textOf({ holder, spelling, step }: PathGroup): string {
  const isTop = !holder || (!holder.holder && spelling.text === "" && step.internal);
  return isTop ? "(roots)" : pathText(spelling, step);
}

function most(
  histories: readonly History[],
  score: (history: History) => number,
): History | undefined {
  return histories.reduce<History | undefined>(
    (best, each) => (score(each) > (best ? score(best) : 0) ? each : best),
    undefined,
  );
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
