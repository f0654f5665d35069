// Weighted stacks as JSON, from which the worker makes events again. It has no version, since the
// script that reads it is in the same file, or comes from the same server.
import type { Labels, Marks, Metric, Origin, Query, Table } from "@profpipe/core";
import type { StackColumns } from "@profpipe/core/internal";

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
  readonly related: readonly StoredTable[];
  /** True when lines and labels did not fit. */
  readonly isPlain?: boolean;
  /** Set when calls were merged too. */
  readonly cut?: Cut;
}

export interface StoredTable extends Table {
  /** For its command line: its own options, and its inputs if they are not the page's. */
  readonly options?: Query;
  readonly inputs?: readonly string[];
}

export interface Cut {
  /** Further {@link Columns}, whose stacks give the largest functions their true self and total. */
  readonly table: string;
  /** How many functions those lack, and how many calls were merged. */
  readonly rows: number;
  readonly nodes: number;
  /** Then what is left of a weight is no bound on it. */
  readonly hasNegatives: boolean;
}

export interface Columns extends StackColumns<PackedFrame> {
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

/** In the stacks of {@link Cut.table}, the frame that has all weight beside the functions' own. */
export const ELSEWHERE = "(weight elsewhere)";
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
