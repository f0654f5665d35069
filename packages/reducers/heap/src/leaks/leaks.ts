import {
  createReducer,
  type Field,
  type Reducer,
  type ReducerOptions,
  type Table,
} from "@profpipe/core";
import { notListed, several } from "../objects.js";
import type { PathGroup } from "../paths/groups.js";
import { pathText, targetText } from "../paths/step.js";
import { provenance } from "../selection.js";
import { change, findSuspects } from "./blame.js";
import { alignDumps, type History } from "./history.js";
import { type Trend, trendOf } from "./ranking.js";
import { Series } from "./series.js";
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
  /** The path to the bulk of what it gained. */
  readonly through: string;
  /** The paths of others that refer to most of what it gained, and would keep it alive too. */
  readonly alsoHeldBy: readonly string[];
}

export interface LeaksTable extends Table<LeakRow> {
  /** The reachable bytes in the first dump and in the last, and the difference. */
  readonly before: number;
  readonly after: number;
  readonly delta: number;
}

/** A last dump under this share of the first suggests that the two were swapped. */
const SHRUNK = 0.9;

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
  const before = dumps[0][0].totalBytes;
  const after = dumps[dumps.length - 1][0].totalBytes;
  const suspects = findSuspects(alignDumps(dumps));
  const { culprits, machinery } = convict(suspects, last, series.census, options);
  const rows = culprits.slice(0, limit).map(rowOf);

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
    ...(rows.length > 0 && { related: cluesTo(rows[0]) }),
    ...(culprits.length > rows.length && { omitted: culprits.length - rows.length }),
  };
}

function rowOf({ suspect, coHolders }: Culprit): LeakRow {
  const { holder, members, parts, objects, bytes } = suspect;
  const gained = most(
    members,
    ({ count, group }) => (change(count) * group.totalBytes) / group.count,
  );
  const bulk = most(parts, (part) => change(part.bytes)) ?? holder;
  const what = gained && targetText(gained.group.step);
  const alike = members.filter(({ group }) => targetText(group.step) === what);
  const more = alike.reduce((sum, { count }) => sum + change(count), 0);
  return {
    path: textOf(holder.group),
    name: holder.group.step.class,
    count: change(objects),
    bytes: change(bytes),
    sizes: bytes,
    trend: trendOf(suspect),
    gained: what && more > 0 ? several(more, what) : "",
    through: textOf(bulk.group),
    alsoHeldBy: coHolders.map(textOf),
  };
}

/** What else there is to know of a row, which would not fit in it. */
function cluesTo({ path, through, alsoHeldBy }: LeakRow): Table[] {
  const rows = [
    ...(through === path ? [] : [{ clue: "mostly", path: through }]),
    ...alsoHeldBy.map((holder) => ({ clue: "also held by", path: holder })),
  ];
  const columns = [
    { key: "clue", title: "first row" },
    { key: "path", title: "path" },
  ];
  return rows.length > 0 ? [{ kind: "table", origins: [], columns, rows }] : [];
}

function textOf({ holder, spelling, step }: PathGroup): string {
  return holder ? pathText(spelling, step) : "(roots)";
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
