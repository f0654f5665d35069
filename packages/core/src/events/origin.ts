import type { Labels } from "./labels.js";

/** The units that reports know how to scale. Any other string is printed as it is. */
export type Unit = "nanoseconds" | "bytes" | "count" | (string & {});

/**
 * Something measured. The common names are `time`, `samples`, `bytes` and `count`, and
 * `live_bytes` and `live_count` where there are frees; a format's own metrics keep their names.
 */
export interface Metric {
  readonly name: string;
  readonly unit: Unit;
}

/** One capture, or one section of a file. It rides on every event, so it survives any operator. */
export interface Origin {
  /** The importer's name. */
  readonly format: string;
  /** The input's name: for a file, its path as given. */
  readonly source: string;
  /** The section's name, or else `source`. */
  readonly name: string;
  /** What the source says a section is, beside its name, such as the kind of an allocator. */
  readonly detail?: string;
  /** Counts the sections of one input that have this name, from 0. */
  readonly ordinal: number;
  /** True for a section that must not be added to the other sections of its input. */
  readonly separate: boolean;
  readonly metrics: readonly Metric[];
  readonly defaultMetric: string;
  /** False when the format records no stacks at all. Reports then go by type. */
  readonly hasStacks: boolean;
  /** True when events come in the order in which they happened, within each thread. */
  readonly ordered: boolean;
  /** True when an object keeps its id from one capture to the next. */
  readonly stableIds: boolean;
  /** True when recursion is recognised by return address rather than by frame. */
  readonly foldByAddress: boolean;
  /** Labels that deserve a table of their own in a summary. */
  readonly breakdowns: readonly string[];
  /** The fraction of events that were recorded, when the values are not scaled to make up for it. */
  readonly sampleRate?: number;
  /** The distance from one sample to the next. */
  readonly period?: { readonly value: number; readonly unit: Unit };
  /** True when the values were scaled up from a sample rather than counted. */
  readonly estimated?: boolean;
  /** True when the run is known to have ended and checked everything, so that no event means 0. */
  readonly conclusive?: boolean;
  /** True when each free has the stack and labels of its allocation, and all threads share one order. */
  readonly pairedFrees?: boolean;
  /** Set when the events are what was alive at one moment. */
  readonly at?: "peak";
  /** Set when the values were divided, as in "per frame, over 600". */
  readonly per?: { readonly count: number; readonly name: string };
  /**
   * True when the events are allocations that sum up a heap's objects. Their stacks are those of
   * the owners, and count only after `ownership()`.
   */
  readonly heapSums?: boolean;
  /** What the figures depend on, such as `processor` or `runtime`. Only captures that agree in it compare. */
  readonly environment?: Readonly<Record<string, string>>;
  /** Sentences that every report on its stacks shows, such as what the metric cannot see. */
  readonly notes?: readonly string[];
  /** When the capture was made, in milliseconds since 1970, if a store says. */
  readonly time?: number;
  /** What a store has on the whole capture, such as its host or release. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** What an importer states about a capture. Only `metrics` is needed; the first is the default. */
export interface OriginInit extends Partial<Omit<Origin, "format" | "source" | "ordinal">> {
  readonly metrics: readonly Metric[];
}

export interface Warning {
  /** Stable, for programs: `empty`, `partial`, `no-match`, or one of the plugin's own. */
  readonly code: string;
  readonly message: string;
  readonly source?: string;
  /** True when weight may be missing from the result, which then passes no check. */
  readonly incomplete?: boolean;
}

/** The memory that was in use from moment to moment: `rss`, `heap`, `external` or `live_bytes`. */
export interface Gauge {
  readonly name: string;
  /** Whose it is. Gauges of one name add up. */
  readonly labels: Labels;
  /** Nanoseconds since the capture began, in order, and the bytes at each. */
  readonly times: readonly number[];
  readonly values: readonly number[];
}

/** The facts of a capture that belong to no event. Final once its stream has completed. */
export interface Capture {
  readonly origin: Origin;
  /** How many events it gave. */
  readonly events: number;
  /** Figures that the file states beside its events. */
  readonly counters: Readonly<Record<string, number>>;
  readonly gauges?: readonly Gauge[];
  readonly warnings: readonly Warning[];
  /** True when the input was cut short and only its beginning was read. */
  readonly partial: boolean;
}

/** What `read` returns, as far as reducers need it. */
export interface CaptureSource {
  readonly captures: readonly Capture[];
  /** True when a section counts even if the operators leave nothing of it. */
  readonly keepsSections?: boolean | undefined;
}

/**
 * Leads from an origin to the captures that were read with it. Under a symbol, it survives a spread
 * and stays out of JSON. The symbol is registered, so that every copy of core knows it.
 */
export const READ_WITH: unique symbol = Symbol.for("profpipe.readWith");

/**
 * The captures of the reads that these origins came from, whatever operators lay between. They
 * include the inputs of which no event is left.
 */
export function capturesOf(origins: readonly Origin[]): Capture[] {
  return [...new Set(origins.map(readOf))].flatMap((read) => read?.captures ?? []);
}

export function readOf(origin: Origin): CaptureSource | undefined {
  return (origin as { [READ_WITH]?: CaptureSource })[READ_WITH];
}

/** `pass1`, then `pass1#2`: what pairs a section with its like in another input. */
export function sectionName({ name, ordinal }: Origin): string {
  return ordinal === 0 ? name : `${name}#${ordinal + 1}`;
}
