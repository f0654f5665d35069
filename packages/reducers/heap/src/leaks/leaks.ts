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
import { change, findSuspects, type Suspect } from "./blame.js";
import { findBulk } from "./bulk.js";
import { findCallbacks, splitByCallback } from "./callbacks.js";
import { alignDumps, type History } from "./history.js";
import { type Trend, trendOf } from "./ranking.js";
import { Series } from "./series.js";
import type { Survey } from "./survey.js";
import { convict, type Culprit } from "./verdict.js";

export interface LeaksOptions extends ReducerOptions {
  /** Keeps the first so many rows. */
  readonly limit?: number;
  /** Drops holders that grew by fewer bytes. By default, what looks like noise is dropped. */
  readonly min?: number;
  /** Also lists growth in the runtime's machinery, such as compiled code. */
  readonly internal?: boolean;
}

/** A holder that grows. */
export interface LeakRow {
  /** A shortest strong path to it. */
  readonly path: string;
  /** Its id in the last dump or, of several with like paths, that of one. The roots have none. */
  readonly id?: string;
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
  /** The deepest path under which more than half of the growth lies. */
  readonly through: string;
  /** That path or, if the growth divides there, each branch with a tenth of it or more. */
  readonly parts: readonly LeakPart[];
  /** The paths of others that refer to most of what it gained, and would keep it alive too. */
  readonly alsoHeldBy: readonly string[];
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
}

/** A last dump under this share of the first suggests that the two were swapped. */
const SHRUNK = 0.9;

/** How many rows get their details in text. JSON has them in every row. */
const ROWS_WITH_CLUES = 3;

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
  return createReducer(() => {
    const series = new Series();
    return { add: (event) => series.add(event), report: () => compare(series, options) };
  });
}

function compare(series: Series, options: LeaksOptions): LeaksTable {
  const { limit = Infinity } = options;
  const { dumps, last } = series.finish(options.from);
  const before = dumps[0].groups[0].totalBytes;
  const after = dumps[dumps.length - 1].groups[0].totalBytes;
  const suspects = findSuspects(alignDumps(dumps)).flatMap(splitByCallback);
  const { culprits, machinery } = convict(suspects, last, series.census, options);
  const listed = culprits.slice(0, limit);
  const callbacks = findCallbacks(
    last,
    listed.map(({ suspect }) => suspect),
  );
  const rows = listed.map((culprit, i) => ({
    ...rowOf(culprit, callbacks[i]),
    ...idIn(last, culprit.suspect.holder.group),
  }));

  const notes = culprits.length === 0 ? ["No holder grew by more than noise."] : [];
  if (after < before * SHRUNK) notes.push("The heap shrank. Are the dumps given oldest first?");
  if (machinery > 0) notes.push(notListed(machinery, " more"));
  return {
    kind: "table",
    ...provenance(series.origins, options),
    before,
    after,
    delta: after - before,
    summary: SUMMARY,
    notes,
    columns: culprits.length > 0 ? columnsFor(dumps.length) : [],
    rows,
    ...(rows.length > 0 && { related: cluesTo(rows.slice(0, ROWS_WITH_CLUES)) }),
    ...(culprits.length > rows.length && { omitted: culprits.length - rows.length }),
  };
}

function rowOf({ suspect, coHolders }: Culprit, callbacks: readonly string[]): LeakRow {
  const { holder, objects, bytes } = suspect;
  const { trunk, branches } = findBulk(suspect);
  return {
    path: textOf(holder.group),
    name: holder.group.step.class,
    count: change(objects),
    bytes: change(bytes),
    sizes: bytes,
    trend: trendOf(suspect),
    gained: gainOf(suspect),
    callbacks,
    through: textOf(trunk.history.group),
    parts: branches.map((each) => ({ path: textOf(each.history.group), bytes: each.bytes })),
    alsoHeldBy: coHolders.map(textOf),
  };
}

function idIn({ heap, groups }: Survey, group: PathGroup): Pick<LeakRow, "id"> {
  const object = groups.all[group.index] === group ? groups.groupOf.indexOf(group.index) : -1;
  return object < 0 ? {} : { id: heap.id(object) };
}

function gainOf({ members, parts }: Suspect): string {
  const weightOf = ({ count, group }: History): number =>
    (change(count) * group.totalBytes) / group.count;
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
  const more = alike.reduce((sum, { count }) => sum + change(count), 0);
  return more > 0 ? several(more, what) : "";
}

/** What else there is to know of the first rows, which would not fit in them. */
function cluesTo(rows: readonly LeakRow[]): Table[] {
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
