// Weighted stacks as JSON, from which the worker makes events again. It has no version, since the
// script that reads it is in the same file, or comes from the same server.
import type { Labels, Marks, Metric, Origin, Place, Table } from "@profpipe/core";

export interface Pack {
  readonly formats: readonly string[];
  readonly metrics: readonly Metric[];
  readonly metric: string;
  readonly marks: Pick<Origin, "sampleRate" | "period" | "estimated" | "per"> &
    Pick<Marks, "totals">;
  readonly caveats: readonly string[];
  readonly isHeap: boolean;
  /** Whether the runtime counts lines without times. */
  readonly guessesLines: boolean;
  /** A part is a capture, one side of a diff, or one run of a side. */
  readonly sideOfPart: readonly number[];
  /** The names and paths of the frames. */
  readonly texts: readonly string[];
  readonly labels: readonly Labels[];
  /** {@link Columns} as JSON, gzipped, in base64. */
  readonly columns: string;
  /** Reports that stacks cannot give, each with its name. */
  readonly related: readonly Table[];
  /** Set when calls were merged: by metric, the largest rows as they were before. */
  readonly exact?: readonly ExactTable[];
}

export interface Columns {
  readonly frames: readonly PackedFrame[];
  /** For each node after the root: how far before it its parent is, and its frame. */
  readonly parents: readonly number[];
  readonly frameOfNode: readonly number[];
  /** For each entry. */
  readonly nodes: readonly number[];
  readonly labels: readonly number[];
  readonly parts: readonly Part[];
  /** With these, the values of the one part are by sample and not by entry. */
  readonly samples?: { readonly entries: readonly number[]; readonly timeSteps: readonly number[] };
}

/** `name`, `file` and `displayPath` are places in `texts`; the last may be -1. */
export type PackedFrame = readonly [
  name: number,
  file: number,
  displayPath: number,
  line: number,
  column: number,
  executingLine: number,
  isLibrary: number,
];

export interface Part {
  /** A column for each metric. */
  readonly values: readonly (readonly number[])[];
  /** The sampling variance of each entry, in the pack's `metric`. */
  readonly variances?: readonly number[];
}

export interface ExactTable {
  /** Self and total: after, and in a diff then before. */
  readonly rows: readonly (readonly [place: Place, ...figures: number[]])[];
  readonly omitted: number;
}

/** The frame that stands for calls which did not fit. */
export const MERGED = "(smaller calls)";

export async function encodeColumns(columns: Columns): Promise<string> {
  const zipped = new Blob([JSON.stringify(columns)])
    .stream()
    .pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(zipped).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export async function decodeColumns(base64: string): Promise<Columns> {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(text).json()) as Columns;
}
