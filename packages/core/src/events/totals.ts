import type { Capture } from "./origin.js";

/**
 * What the runtime itself counted, beside the samples. Times are in nanoseconds, and none includes
 * the recorder's own work or waiting. A capture states those that its runtime can give.
 */
export interface Totals {
  /** From the start of the recording to its end, by the clock on the wall. */
  readonly elapsed?: number;
  /** Where that is not stated: the time that the samples span. A store or an export, which loses their times, keeps this. */
  readonly span?: number;
  /** The CPU time of all threads and programs. The next three are parts of it. */
  readonly cpu?: number;
  /** That of programs which were not recorded, such as a compiler that a script starts. */
  readonly otherPrograms?: number;
  /** That of threads which do the program's work and are not sampled, such as a thread pool. */
  readonly otherThreads?: number;
  /** That of the threads in which the runtime collects and compiles, if they are not sampled. */
  readonly runtimeThreads?: number;
  /** The bytes allocated in the runtime's heap, freed or not. */
  readonly allocated?: number;
  /** The part of those bytes that is headers and padding, if the events' sizes leave them out. */
  readonly padding?: number;
  /** The number of those allocations. */
  readonly allocations?: number;
  /** The bytes that JavaScript allocated outside its heap, as for Buffers. */
  readonly allocatedExternal?: number;
  /** At a heap dump: the process's resident bytes, those of its heap, and V8's external bytes. */
  readonly resident?: number;
  readonly heap?: number;
  readonly external?: number;
  /** The number of game frames, also those without a sample. */
  readonly frames?: number;
}

/** Totals are counters, so whatever keeps a capture's counters keeps them. */
const COUNTERS: Readonly<Record<keyof Totals, string>> = {
  elapsed: "elapsed_ns",
  span: "sampled_span_ns",
  cpu: "cpu_ns",
  otherPrograms: "other_programs_ns",
  otherThreads: "other_threads_ns",
  runtimeThreads: "runtime_threads_ns",
  allocated: "allocated_bytes",
  padding: "allocated_padding_bytes",
  allocations: "allocated_count",
  allocatedExternal: "allocated_external_bytes",
  resident: "resident_bytes",
  heap: "heap_bytes",
  external: "external_bytes",
  frames: "game_frames",
};

const NAMES = Object.entries(COUNTERS) as [keyof Totals, string][];

export function totalsOf({ counters }: Pick<Capture, "counters">): Totals {
  const stated = NAMES.filter(([, counter]) => Object.hasOwn(counters, counter));
  return Object.fromEntries(stated.map(([total, counter]) => [total, counters[counter]]));
}

/** The totals come from a file, so what is not an amount is left out. */
export function countersFor(totals: Totals): Record<string, number> {
  const counters = NAMES.map(([total, counter]) => [counter, totals[total] ?? NaN] as const);
  return Object.fromEntries(counters.filter(([, value]) => Number.isFinite(value) && value >= 0));
}

/** Adds up the totals that all of these captures state. */
export function sumOfTotals(all: readonly Totals[]): Totals {
  const shared = NAMES.filter(([name]) => all.length > 0 && all.every((each) => name in each));
  return Object.fromEntries(
    shared.map(([name]) => [name, all.reduce((sum, each) => sum + (each[name] ?? 0), 0)]),
  );
}
