import type { StacksOptions } from "../reduce/stacks-options.js";
import type { Report } from "../reports/report.js";
import type { Options, OptionSpecs } from "./options.js";

/** Turns reports of type `R` into bytes. */
export interface Exporter<R extends Report = Report> {
  readonly apiVersion: 1;
  readonly name: string;
  /** One line on what it writes. */
  readonly description?: string;
  /** The kinds of report that it takes. Only one that takes `stacks` can be handed events. */
  readonly accepts: readonly R["kind"][];
  /** Endings of file names that select it on the command line, such as `.pb.gz`. */
  readonly extensions?: readonly string[];
  /** True when the output is not text, and so is not fit for a terminal. */
  readonly binary?: boolean;
  /** True when a person reads the output, who wants the top of a report and not every row. */
  readonly forPeople?: boolean;
  /**
   * True for a page that answers further questions. Its stacks come with what it cannot work out
   * from them: `related` reports, and what they were `madeWith`.
   */
  readonly interactive?: boolean;
  /** What to do with a file of this format, as a sentence. */
  readonly howToOpen?: (path: string) => string;
  /** True when several reports may follow each other in one output. */
  readonly repeatable?: boolean;
  /**
   * What to keep when `write` collects stacks from events. By default, every label and no order.
   * `accounts` is for a format that keeps the totals of `marksOf`.
   */
  readonly collect?: Pick<StacksOptions, "labels" | "keepOrder" | "keepTimes" | "accounts">;
  readonly options?: OptionSpecs;
  export(report: R, options: Options): AsyncIterable<Uint8Array>;
}

const CHUNK_LENGTH = 1 << 16;

/** Gathers an exporter's pieces of text into UTF-8 chunks, so that no output is ever one string. */
export async function* encodeText(
  pieces: Iterable<string> | AsyncIterable<string>,
): AsyncIterable<Uint8Array> {
  const encoder = new TextEncoder();
  const batches = Symbol.iterator in pieces ? batch(pieces) : pieces;
  for await (const text of batches) yield encoder.encode(text);
}

function* batch(pieces: Iterable<string>): Iterable<string> {
  let pending = "";
  for (const piece of pieces) {
    pending += piece;
    if (pending.length < CHUNK_LENGTH) continue;
    yield pending;
    pending = "";
  }
  if (pending !== "") yield pending;
}
