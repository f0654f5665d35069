// What each type of event measures, and how often it was sampled.
import { Column, type Metric, metrics, type Origin } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import type { Samples } from "./samples.js";

export interface EventType {
  /** One that has neither a name nor periods adds nothing to `samples`. */
  readonly metric: Metric | undefined;
  /** The kind of core that counted it, as perf names that. */
  readonly core: string | undefined;
}

/** With several kinds of core, perf opens an event on each: `cpu_atom/cycles/P`, `cpu_core/cycles:u/`. */
const ON_CORE = /^(cpu_[a-z]+|armv\d_\w+|apple_\w+_pmu)\/([^/]+)\/:?(\w*)$/;
/** The modifiers of `cycles:uP` differ from machine to machine. */
const MODIFIERS = /:[ukhIGHpPSDWeb]+$/;

/** By the numbers of `samples.events`. Those that differ only in their core share a metric. */
export function eventTypesOf({ events, eventOf, periods }: Samples): EventType[] {
  const counted = new Uint8Array(events.size);
  eventOf.view().forEach((event, i) => (counted[event] ||= Number(!Number.isNaN(periods.data[i]))));
  const parts = [...events.keys()].map((event) => {
    const [, core, name = event, modifiers] = ON_CORE.exec(event) ?? [];
    const full = modifiers ? `${name}:${modifiers}` : name;
    return { core, full, bare: full.replace(MODIFIERS, "") };
  });
  const clashing = new Set(
    parts
      .filter((a) => parts.some((b) => a !== b && a.bare === b.bare && a.core === b.core))
      .map(({ bare }) => bare),
  );
  const byName = new Map<string, Metric>();
  return parts.map(({ core, full, bare }, i) => {
    const hasPeriods = counted[i] === 1;
    const name = (clashing.has(bare) ? full : bare) || (hasPeriods ? "period" : "");
    const unit = hasPeriods && /^(?:cpu|task)-clock\b/.test(name) ? "nanoseconds" : "count";
    const isNamed = name !== "" && name !== metrics.samples.name;
    const metric = isNamed ? cached(byName, name, () => ({ name, unit })) : undefined;
    return { metric, core };
  });
}

/**
 * The distance between the samples of the main metric: as the file gives it, or else by their times.
 *
 * @param order - The samples' numbers in order of time.
 */
export function periodOf(
  samples: Samples,
  types: readonly EventType[],
  main: Metric | undefined,
  order: Uint32Array,
): Origin["period"] {
  const own = order.filter((i) => types[samples.eventOf.data[i]].metric === main);
  const periods = samples.periods.data;
  const value = periods[own[0]];
  // A period is taken to hold for every metric, but another event may have been counted exactly.
  if (own.length < order.length && !Number.isNaN(value)) return undefined;
  if (main && own.every((i) => periods[i] === value)) {
    return value > 1 ? { value, unit: main.unit === "count" ? main.name : main.unit } : undefined;
  }
  // Faults and tracepoints come when the program causes them, so their times tell no rate.
  if (main && !/clock|cycles|instructions/.test(main.name)) return undefined;
  const gap = usualGap(gapsOf(samples, own));
  if (gap === undefined) return undefined;
  // perf is given a frequency. Rounded, it is the same for two captures.
  const hertz = Number((1e9 / gap).toPrecision(3));
  return { value: Math.round(1e9 / hertz), unit: "nanoseconds" };
}

/** The times between the samples of each thread, sorted. Thread 0 is one for each processor. */
function gapsOf({ threads, threadOf, times }: Samples, order: Uint32Array): Float64Array {
  const gaps = new Column(Float64Array);
  const latest = new Float64Array(threads.length).fill(NaN);
  for (const i of order) {
    const thread = threadOf.data[i];
    const gap = times.data[i] - latest[thread];
    if (gap > 0 && threads[thread].tid !== 0) gaps.push(gap);
    latest[thread] = times.data[i];
  }
  return gaps.view().sort();
}

/** Gaps count as equal up to this ratio. */
const JITTER = 1.05;
const [FEWEST_GAPS, LEAST_SHARE] = [3, 0.1];

/** The mode, since a thread that waits makes some gaps longer. Undefined if none stands out. */
function usualGap(sorted: Float64Array): number | undefined {
  let [start, count] = [0, 0];
  for (let from = 0, to = 0; from < sorted.length; from++) {
    while (to < sorted.length && sorted[to] <= sorted[from] * JITTER) to++;
    if (to - from > count) [start, count] = [from, to - from];
  }
  const standsOut = count >= Math.max(FEWEST_GAPS, LEAST_SHARE * sorted.length);
  return standsOut ? sorted[start + (count >> 1)] : undefined;
}
