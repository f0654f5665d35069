import {
  type Capture,
  capturesOf,
  createReducer,
  type Field,
  formatValue,
  type Labels,
  metrics,
  type Origin,
  type ProfileEvent,
  ProfpipeError,
  type Reducer,
  type ReducerOptions,
  type Table,
  totalsOf,
  valueOf,
} from "@profpipe/core";
import {
  describePatterns,
  formatBar,
  GAUGE_METRICS,
  type MemoryPattern,
} from "@profpipe/core/internal";
import { timeFormat } from "./chart.js";
import { type Level, Levels, sliceLevels, sumOfGauges } from "./levels.js";
import { patternsIn } from "./patterns.js";
import { checkSliceCount, type Slice, usualWidth } from "./slices.js";
import type { Timeline } from "./timeline.js";

export interface MemoryOptions extends ReducerOptions {
  /** `rss`, `heap`, `external` or `live_bytes`. By default, the first of those that the capture has. */
  readonly metric?: string;
  /** The length of a slice, and the stretch of time to show, in nanoseconds. */
  readonly every?: number;
  readonly start?: number;
  readonly end?: number;
  /** Without `every`: so many slices, whatever their length. */
  readonly slices?: number;
  /** True to give a table without rows, not an error, for a capture that does not have the metric. */
  readonly optional?: boolean;
}

/** Its `total` is the most that was in use in it, and it has the same for each of the capture's other metrics. */
export interface MemorySlice
  extends Slice, Partial<Record<"rss" | "heap" | "external" | "live_bytes", number>> {
  /** Where there are no times: the number of events before it. */
  readonly event?: number;
}

/** Its `total` and `worst` are the peak. */
export interface MemoryTimeline extends Timeline {
  readonly rows: readonly MemorySlice[];
  /** The memory at the end. */
  readonly last: number;
  /** What a recording of allocations shows. */
  readonly patterns: readonly MemoryPattern[];
}

const LIVE = metrics.liveBytes.name;
const EVENT_SLICES = 100;

/**
 * Memory over time: what a recorder has read beside its samples, or what allocations and frees in
 * order add up to. The processes and threads whose events reach it are added together.
 *
 * @example
 * ```ts
 * const { rows, worst } = await lastValueFrom(events.pipe(memoryTimeline({ metric: "rss" })));
 * ```
 */
export function memoryTimeline(options: MemoryOptions = {}): Reducer<MemoryTimeline> {
  return createReducer((from) => {
    const seen = new Seen();
    return {
      add: (event) => seen.add(event),
      report: () => timelineOf(seen, from?.captures ?? capturesOf([...seen.origins]), options),
    };
  }, options);
}

class Seen {
  readonly origins = new Set<Origin>();
  readonly labels = new Set<Labels>();
  readonly live = new Levels();
  events = 0;
  allocated = 0;
  hasTimes = true;
  #bytes = 0;
  #latest: ProfileEvent | undefined;
  #hasFrees = false;

  add(event: ProfileEvent): void {
    const { origin, labels } = event;
    if (origin !== this.#latest?.origin) {
      this.origins.add(origin);
      this.#hasFrees = origin.ordered && origin.metrics.some(({ name }) => name === LIVE);
    }
    if (labels !== this.#latest?.labels) this.labels.add(labels);
    this.#latest = event;
    this.events++;
    if (event.kind !== "allocation") return;
    this.allocated += valueOf(event, "bytes");
    if (!this.#hasFrees) return;
    this.hasTimes &&= event.timestamp !== undefined;
    this.live.add(event.timestamp ?? this.events - 1, (this.#bytes += valueOf(event, LIVE)));
  }
}

function timelineOf(seen: Seen, read: readonly Capture[], options: MemoryOptions): MemoryTimeline {
  const origins = [...seen.origins];
  const captures = read.filter(
    ({ origin }) => !origin.separate || origins.some(({ name }) => name === origin.name),
  );
  const isSingle = Math.max(origins.length, captures.length) === 1;
  const courses = isSingle ? coursesOf(seen, captures.at(0)) : new Map<string, readonly Level[]>();
  const { metric = [...courses.keys()].at(0) ?? LIVE, start = 0 } = options;
  const levels = courses.get(metric) ?? [];
  if (levels.length === 0 && !options.optional)
    throw noMemory(captures, origins, metric, [...courses.keys()]);

  const hasTimes = seen.hasTimes || metric !== LIVE;
  if (!hasTimes && options.every !== undefined)
    throw new ProfpipeError("usage", "this capture has no times, so it is sliced by its events");
  const length =
    levels.length === 0
      ? 0
      : Math.min(levels[levels.length - 1].at + 1, options.end ?? Infinity) - start;
  const isUsual = hasTimes && options.slices === undefined;
  const width =
    options.every ??
    (isUsual ? usualWidth(length, 1000) : Math.ceil(length / (options.slices ?? EVENT_SLICES)));
  checkSliceCount(length, width);
  const count = Math.max(0, Math.ceil(length / width)) || 0;
  const sliced = [...courses].map(
    ([name, all]) => [name, sliceLevels(all, start, width, count)] as const,
  );
  const rows = Array.from({ length: count }, (_, i): MemorySlice => {
    const highs = Object.fromEntries(sliced.map(([name, slices]) => [name, slices[i]?.high]));
    const at = start + i * width;
    const place = hasTimes ? { start: at, end: at + width } : { start: null, end: null, event: at };
    return { ...place, total: highs[metric] ?? 0, labels: {}, ...highs };
  });

  const sorted = Float64Array.from(rows, ({ total }) => total).sort();
  const [median, p95, p99, worst] = [0.5, 0.95, 0.99, 1].map(
    (share) => sorted[Math.ceil(share * count) - 1] ?? 0,
  );
  const patterns = origins.length === 1 ? patternsOf(seen, courses, captures.at(0)) : [];
  return {
    kind: "table",
    ...{ metric, unit: "bytes", total: worst, every: hasTimes ? width : undefined },
    ...{ mean: sorted.reduce((a, b) => a + b, 0) / count || 0, median, p95, p99, worst },
    last: levels.findLast(({ at }) => at < start + length)?.last ?? 0,
    ...{ patterns, origins, captures, rows, spikes: [], spikeCount: 0 },
    summary: [
      { key: "worst", title: `peak ${metric}`, unit: "bytes" },
      { key: "last", title: "at the end", unit: "bytes" },
    ],
    notes: [...describePatterns(patterns), ...(seen.live.all.length > 0 ? [] : [READINGS])],
    columns: [
      hasTimes
        ? { key: "start", title: "start", unit: "nanoseconds" }
        : { key: "event", title: "event", unit: "count" },
      ...[...courses.keys()].map((key): Field => ({ key, title: key, unit: "bytes" })),
    ],
  };
}

const READINGS =
  "These are readings, so a short peak may be missed, and they have garbage until it is collected.";

function coursesOf(seen: Seen, capture: Capture | undefined): Map<string, readonly Level[]> {
  if (seen.live.all.length > 0) return new Map([[LIVE, seen.live.all]]);
  // A thread without samples has memory too, unless a filter is at work.
  const isWhole = seen.events === capture?.events;
  const processes = new Set([...seen.labels].map(({ process }) => process));
  const gauges = (capture?.gauges ?? []).filter(
    ({ labels }) => isWhole || labels.process === undefined || processes.has(labels.process),
  );
  const courses = GAUGE_METRICS.map(
    ({ name }) => [name, sumOfGauges(gauges.filter((each) => each.name === name))] as const,
  );
  return new Map(courses.filter(([, levels]) => levels.length > 0));
}

/** A recording of time has too few collections to tell, and heap dumps are for `leaks` to judge. */
function patternsOf(
  seen: Seen,
  courses: ReadonlyMap<string, readonly Level[]>,
  capture: Capture | undefined,
): MemoryPattern[] {
  if (seen.allocated === 0) return [];
  const totals = capture ? totalsOf(capture) : {};
  const inHeap = (capture?.gauges ?? []).filter(({ name }) => name !== "rss");
  const isExact = seen.live.all.length > 0;
  const allocated = isExact
    ? seen.allocated
    : (totals.allocated ?? seen.allocated) + (totals.allocatedExternal ?? 0);
  const used = isExact ? seen.live.all : sumOfGauges(inHeap);
  const resident = sumOfGauges((capture?.gauges ?? []).filter(({ name }) => name === "rss"));
  return courses.size > 0 ? patternsIn({ used, resident, allocated, isExact }) : [];
}

function noMemory(
  captures: readonly Capture[],
  origins: readonly Origin[],
  metric: string,
  known: readonly string[],
): ProfpipeError {
  if (Math.max(captures.length, origins.length) > 1)
    return new ProfpipeError(
      "usage",
      "memory over time is that of one capture, and these are several",
    );
  return new ProfpipeError("usage", `this capture does not have ${metric} over time`, {
    source: (origins.at(0) ?? captures.at(0)?.origin)?.source,
    hint:
      known.length > 0
        ? `Choose from: ${known.join(", ")}.`
        : "`profpipe record` notes it for Node.js and Julia, and so do profpipe.h, profpipe.zig and the tracker. Stores and exports do not keep it.",
  });
}

/** Lays memory over time out for people. With more slices than `bars`, a bar is the highest of several. */
export function memoryChart(
  timeline: MemoryTimeline,
  { bars = 50 }: { readonly bars?: number } = {},
): Table {
  const { rows: slices, columns, every, worst, notes = [] } = timeline;
  const size = Math.max(1, Math.ceil(slices.length / bars));
  const time = timeFormat(every ?? 1);
  const rows = Array.from({ length: Math.ceil(slices.length / size) }, (_, i) => {
    const group = slices.slice(i * size, (i + 1) * size);
    const highest = group.reduce((a, b) => (b.total > a.total ? b : a));
    return {
      ...highest,
      start: time(group[0].start),
      event: group[0].event,
      bar: formatBar(highest.total / Number(worst)),
    };
  });
  const each = every
    ? `Each row has the most in ${formatValue(every * size, "nanoseconds")}.`
    : "There are no times, so rows go by events.";
  return {
    ...timeline,
    rows,
    columns: [...columns, { key: "bar", title: "" }],
    notes: [...notes, each],
  };
}
