// The four tables of a store, which every back end has alike.
import { type OriginInit, ProfpipeError, type Warning } from "@profpipe/core";

/** Of the tables. A folder numbers its own layout. */
export const STORE_VERSION = 1;

export type ColumnType = "id" | "ids" | "int" | "float" | "flag" | "time" | "text" | "text?";
export type TableName = "frames" | "stacks" | "samples" | "captures";

/** In the order in which they are written. A capture counts once its row in `captures` is there. */
export const TABLES: Readonly<Record<TableName, Readonly<Record<string, ColumnType>>>> = {
  frames: {
    frame: "id",
    name: "text",
    file: "text",
    func_line: "int",
    func_col: "int",
    line: "int",
    col: "int",
    inlined: "flag",
    internal: "flag",
    library: "flag",
    address: "text?",
    display_name: "text?",
    display_path: "text?",
  },
  stacks: { stack: "id", frames: "ids" },
  samples: {
    load: "id",
    section: "int",
    kind: "text",
    labels: "text",
    metric: "text",
    stack: "id",
    ordinal: "int",
    value: "float",
  },
  captures: {
    capture: "id",
    load: "id",
    time: "time",
    name: "text",
    labels: "text",
    row_count: "int",
    sections: "text",
  },
};

export interface FrameRow {
  readonly frame: bigint;
  readonly name: string;
  readonly file: string;
  readonly func_line: number;
  readonly func_col: number;
  readonly line: number;
  readonly col: number;
  readonly inlined: boolean;
  readonly internal: boolean;
  /** What the capture's importer took for a library's frame. */
  readonly library: boolean;
  readonly address: string | null;
  readonly display_name: string | null;
  readonly display_path: string | null;
}

export interface CaptureRow {
  /** A hash of the content, the labels and what tells one run from another. */
  readonly capture: bigint;
  /** Stands for one attempt to write it. Of several, only one counts. */
  readonly load: bigint;
  /** Milliseconds since 1970. */
  readonly time: number;
  /** The input that it was read from. */
  readonly name: string;
  /** A JSON object of strings. */
  readonly labels: string;
  /** How many rows it has in `samples`. */
  readonly row_count: number;
  /** A JSON array, with the origin of each section. */
  readonly sections: string;
}

/** An element of a capture's `sections`. It has a `name` unless that is the input's. */
export interface Section extends OriginInit {
  readonly format: string;
  readonly counters: Readonly<Record<string, number>>;
  readonly warnings: readonly Warning[];
  readonly partial: boolean;
  /** True when the frames' `library` is filled in. */
  readonly knowsLibraries: boolean;
}

export function sectionsOf({ sections }: CaptureRow): Section[] {
  return JSON.parse(sections) as Section[];
}

/** A sample's metrics are those of its section. */
export const ALLOCATION_METRICS: readonly string[] = ["bytes", "count", "calls"];

/** The rows of `samples` that differ only in their stack. The three arrays are parallel. */
export interface Series {
  /** An index into the capture's `sections`. */
  readonly section: number;
  readonly kind: "sample" | "allocate" | "free";
  /** A JSON object: the events' own labels, with the type and class of allocations. */
  readonly labels: string;
  readonly metric: string;
  readonly stacks: readonly bigint[] | BigInt64Array;
  /** They put the stacks of all series in the order first met, which decides ties in reports. */
  readonly ordinals: readonly number[] | Int32Array;
  readonly values: readonly number[] | Float64Array;
}

export interface Contents {
  /** For each capture, or each group of captures. */
  readonly samples: readonly (readonly Series[])[];
  /** The ids of each stack's frames, outermost first. */
  readonly stacks: ReadonlyMap<bigint, readonly bigint[]>;
  readonly frames: ReadonlyMap<bigint, FrameRow>;
}

/** A table's values, by the names of its columns. */
export type Columns = Readonly<Record<string, readonly unknown[]>>;

export const DAY_MS = 86_400_000;

/** The partition of a time: its date in UTC. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function checkVersion(
  version: number,
  source: string,
  newest: number = STORE_VERSION,
): void {
  if (version <= newest) return;
  const reason = `this store has layout version ${version}, and this profpipe knows none after ${newest}`;
  throw new ProfpipeError("malformed", reason, { source, hint: "Upgrade profpipe." });
}
