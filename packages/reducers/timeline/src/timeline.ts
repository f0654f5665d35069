import {
  CallTree,
  capturesOf,
  collectStacks,
  createStackTable,
  type Field,
  formatValue,
  type Frame,
  groupingOf,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type Reducer,
  type ReducerOptions,
  rewriteStacks,
  type Stack,
  type Stacks,
  type Table,
  totalsOf,
  type Unit,
  weigh,
} from "@profpipe/core";
import { defer, distinctUntilKeyChanged, map, tap } from "rxjs";
import { type Cause, createExplainer } from "./causes.js";
import { addEmptyFrames, type EmptyFrames, GAME_FRAME } from "./frames.js";
import { createGrowth } from "./growth.js";
import { EventLog } from "./log.js";
import { samplingOf, supportOf } from "./sampling.js";
import { type Slice, sliceByLabel, sliceByTime, usualWidth } from "./slices.js";
import { FEWEST_SAMPLES, FEWEST_SLICES, findRuns, type Run, sumOf } from "./spikes.js";
import { takeStartup } from "./startup.js";

export interface TimelineOptions extends ReducerOptions {
  readonly metric?: string;
  /** The length of a slice, in nanoseconds. */
  readonly every?: number;
  /** Makes a slice of each value of this label. Without either: `game_frame` if there is one, or 100 ms. */
  readonly by?: string;
  /** Where the first stretch of time begins, if earlier events were filtered out. */
  readonly start?: number;
  /** Which game frames without events count. By default `all`, or `between` behind a filter. */
  readonly emptyFrames?: EmptyFrames;
  /** Tells the user's code, which a cause's short path keeps. By default all is the user's. */
  readonly isOwn?: (frame: Frame, origin: Origin) => boolean;
}

/** A slice that stands out, or several that adjoin. */
export interface Spike extends Slice {
  /** Its weight above the usual. */
  readonly delta: number;
  readonly causes: readonly Cause[];
}

export interface Timeline extends Table<Slice> {
  readonly metric: string;
  readonly unit: Unit;
  /** The busy weight, which is the sum of the rows. */
  readonly total: number;
  /** The length of a slice, or the label that makes one. */
  readonly every?: number;
  readonly by?: string;
  /**
   * Of the slices' totals, leaving out the events without the label. A percentile of game frames is
   * `null` where they have too few samples to give it.
   */
  readonly mean: number;
  readonly median: number | null;
  readonly p95: number | null;
  readonly p99: number | null;
  readonly worst: number | null;
  /** The worst hundred, worst first. */
  readonly spikes: readonly Spike[];
  readonly spikeCount: number;
  /** The spike that the capture begins with, which is not among the others. */
  readonly startup?: Spike;
}

const MOST_SPIKES = 100;

/**
 * Busy weight by stretch of time or by game frame, with the spikes and the call paths that grew in
 * each. Idle and sleeping threads count for nothing. Slicing events without times by time is an error.
 *
 * @example
 * ```ts
 * const { spikes } = await lastValueFrom(samples.pipe(timeline({ every: 50e6 })));
 * ```
 */
export function timeline(options: TimelineOptions = {}): Reducer<Timeline> {
  const { every, by, metric, from } = options;
  if (every !== undefined && by !== undefined) {
    throw new ProfpipeError("usage", "a timeline is sliced by time or by a label, not by both");
  }
  if (every !== undefined && !(every >= 1 && every < Infinity)) {
    throw new ProfpipeError("usage", "a slice must last a nanosecond or more");
  }
  return (source) =>
    defer(() => {
      const log = new EventLog(by ?? GAME_FRAME, metric);
      return source.pipe(
        tap((event) => log.add(event)),
        // One event of each capture is enough to check that they can be added together.
        distinctUntilKeyChanged("origin"),
        collectStacks({ metric, from, labels: [] }),
        map((stacks) => timelineOf(log, stacks, options)),
      );
    });
}

function timelineOf(log: EventLog, stacks: Stacks, options: TimelineOptions): Timeline {
  const { metric, unit } = weigh(stacks);
  const { origins, captures } = stacks;
  const { start = 0, isOwn = () => true } = options;
  const read = capturesOf(origins);
  const marked = read.reduce((most, each) => Math.max(most, totalsOf(each).frames ?? 0), 0);
  const hasLabel = log.values.length > 1;
  const by = options.by ?? (options.every === undefined && hasLabel ? GAME_FRAME : undefined);
  if (by === undefined && log.untimed) throw noTimes(log.untimed);
  if (by !== undefined && !hasLabel && log.times.length > 0) {
    throw new ProfpipeError("usage", `no event has the label "${by}"`, {
      hint: "`profpipe info` lists those there are.",
    });
  }

  const isWhole = log.times.length === read.reduce((sum, { events }) => sum + events, 0);
  const { emptyFrames = isWhole ? "all" : "between" } = options;
  if (by === GAME_FRAME) addEmptyFrames(log, marked, emptyFrames);

  const isTime = unit === "nanoseconds";
  const every = by === undefined ? (options.every ?? usualWidth(log.end - start)) : undefined;
  const sliced = every ? sliceByTime(log, start, every) : sliceByLabel(log, by as string, isTime);
  const rows = sliced.slices;
  const total = rows.reduce((sum, row) => sum + row.total, 0);
  const judged = every ? rows : rows.slice(0, log.values.length - 1);
  // What follows the last mark of a game frame is the program's end, and no frame.
  const hasEnding = by === GAME_FRAME && marked > 0 && Number(judged.at(-1)?.labels[by]) > marked;
  const totals = Float64Array.from(hasEnding ? judged.slice(0, -1) : judged, (row) => row.total);

  const tree = new CallTree(
    inOneTable(log.stacks).map((stack) => ({ stack, labels: NO_LABELS })),
    groupingOf("function"),
  );
  // A span is exact, and of any length.
  const grain = log.durations.length > 0 ? 0 : Math.abs(total / sliced.weights.length) || 0;
  const support = supportOf(totals, by === GAME_FRAME ? samplingOf(origins, grain) : undefined);
  const [median, p95, p99, worst] = [0.5, 0.95, 0.99, 1].map(support.percentile);
  const mean = sumOf(totals, 0, totals.length) / totals.length || 0;
  const scale = {
    grain,
    full: every && (isTime ? every / (origins.at(0)?.per?.count ?? 1) : Number(worst)),
  };
  const { runs: unusual, isSaturated } = findRuns(totals, sliced, tree, scale);
  const runs = unusual.filter(({ first }) => every || totals[first] > support.chance(first));
  const isUsual = Array.from(totals, () => true);
  for (const { first, end } of runs) isUsual.fill(false, first, end);
  const explain = createExplainer(createGrowth(sliced, tree, isUsual), tree, (frame) =>
    isOwn(frame, origins[0]),
  );
  const spikeOf = (run: Run): Spike => ({
    ...rows[run.first],
    end: rows[run.end - 1].end,
    total: sumOf(totals, run.first, run.end),
    delta: run.delta,
    causes: explain(run),
  });
  const first = takeStartup(runs, rows, scale);
  const startup = first && spikeOf(first);
  const spikes = runs
    .sort((a, b) => b.delta - a.delta)
    .slice(0, MOST_SPIKES)
    .map(spikeOf);

  const figures = { median, p95, p99, worst };
  const [given, withheld] = [true, false].map((isGiven) =>
    Object.entries(figures).flatMap(([key, value]) => ((value !== null) === isGiven ? key : [])),
  );
  const isUncounted = withheld.length > 0 && marked === 0;
  const notes = [
    ...(withheld.length > 0 ? [tooSparse(withheld, formatValue(grain, unit))] : []),
    ...(isUncounted ? [UNCOUNTED] : []),
    ...(new Set(origins.map(({ source }) => source)).size > 1 ? [OVERLAID] : []),
    ...(isSaturated ? [SATURATED] : []),
    ...(hasEnding ? [ENDING] : []),
    ...(totals.length > 0 && totals.length < FEWEST_SLICES ? [TOO_FEW] : []),
    ...(isTime && scale.full && scale.full < FEWEST_SAMPLES * grain ? [TOO_SHORT] : []),
  ];
  const summary = ["total", ...(withheld.length > 0 ? ["mean"] : []), ...given];
  const columns: Field[] = [
    ...(by === undefined ? [] : [{ key: `labels.${by}`, title: by }]),
    { key: "start", title: "start", unit: "nanoseconds" },
    { key: "total", title: "busy", unit },
  ];
  return {
    kind: "table",
    ...{ metric, unit, total, every, by, mean, ...figures },
    summary: summary.map((key) => ({ key, title: key === "total" ? `busy ${metric}` : key, unit })),
    origins,
    ...(captures && { captures }),
    ...(notes.length > 0 && { notes }),
    columns,
    rows,
    spikes,
    spikeCount: runs.length,
    ...(startup && { startup }),
  };
}

const NO_LABELS = {};
const OVERLAID = "The captures are added together, each from its own start.";
const ENDING =
  "The last game_frame is what followed the last mark. It is no spike, and in no percentile.";
const UNCOUNTED =
  "The capture does not count its frames, so any after its last sample are missing.";
const TOO_FEW = "There are too few slices to tell a spike from the usual.";
const TOO_SHORT =
  "A slice has only a few samples, so spikes may go unnoticed. Make the slices longer.";
const SATURATED =
  "The usual slice is mostly busy, so one in which other code takes over is a spike too.";

function tooSparse(figures: readonly string[], grain: string): string {
  const advice = "Small spikes go unnoticed too. Sample more often.";
  return `A sample stands for ${grain}, too much to give a frame's ${figures.join(", ")}. ${advice}`;
}

function inOneTable(stacks: readonly Stack[]): readonly Stack[] {
  if (new Set(stacks.flatMap((stack) => stack?.frame.table ?? [])).size <= 1) return stacks;
  return stacks.map(
    rewriteStacks((kept, frame, into) => into.push(kept, frame), createStackTable()),
  );
}

function noTimes({ origin }: ProfileEvent): ProfpipeError {
  return new ProfpipeError(
    "usage",
    `this ${origin.format} capture has no times, so it has no timeline`,
    {
      source: origin.source,
      hint: origin.labels
        ? "A store keeps sums, without their times. Slice by a label, or follow the captures with trend."
        : "CPU profiles of V8 and HashLink have times, as do speedscope's timelines. Any capture can be sliced by a label.",
    },
  );
}
