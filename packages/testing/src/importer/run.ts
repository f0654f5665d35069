import {
  type Capture,
  type Data,
  type Importer,
  type OptionValues,
  type ProfileEvent,
  read,
  type Warning,
} from "@profpipe/core";
import { describeError } from "../failures.js";
import { HUNG, within } from "../wait.js";

/** An importer, one sample file, and how to read it. */
export interface Trial {
  readonly importer: Importer;
  /** Without its folder, so that an importer cannot get around its input by opening the file. */
  readonly name: string;
  /** Unzipped and decoded, as an importer sees them. */
  readonly bytes: Uint8Array;
  readonly options: OptionValues | undefined;
  readonly timeout: number;
}

export interface Outcome {
  readonly ended: "complete" | "error" | "hung";
  readonly error?: unknown;
  readonly events: readonly ProfileEvent[];
  readonly captures: readonly Capture[];
  readonly warnings: readonly Warning[];
}

export interface RunOptions {
  /** In place of the trial's bytes. */
  readonly data?: Data;
  readonly partial?: boolean;
  readonly onEvent?: (event: ProfileEvent) => void;
}

/** Reads once, to the end. */
export async function run(trial: Trial, how: RunOptions = {}): Promise<Outcome> {
  const { data = trial.bytes.slice(), partial, onEvent } = how;
  const events: ProfileEvent[] = [];
  const warnings: Warning[] = [];
  const reading = read({ name: trial.name, data }, trial.importer, {
    options: trial.options,
    partial,
    onWarning: (warning) => warnings.push(warning),
  });

  let stop = (): void => {};
  const ending = new Promise<Pick<Outcome, "ended" | "error">>((resolve) => {
    const subscription = reading.subscribe({
      next(event) {
        events.push(event);
        onEvent?.(event);
      },
      error: (error: unknown) => resolve({ ended: "error", error }),
      complete: () => resolve({ ended: "complete" }),
    });
    stop = () => subscription.unsubscribe();
  });
  const end = await within(trial.timeout, ending);
  stop();
  const rest = { events, warnings, captures: reading.captures };
  return end === HUNG ? { ended: "hung", ...rest } : { ...end, ...rest };
}

export function describeOutcome({ ended, error, events }: Outcome): string {
  if (ended === "hung") return "no end: read() neither returned nor threw in time";
  if (ended === "error") return describeError(error);
  return `success, with ${events.length} event${events.length === 1 ? "" : "s"}`;
}

/** `bytes` in chunks that end at the given offsets, and then the rest. */
export async function* chunksOf(
  bytes: Uint8Array,
  ends: Iterable<number>,
): AsyncIterable<Uint8Array> {
  let start = 0;
  for (const end of ends) {
    yield bytes.slice(start, end);
    start = end;
  }
  yield bytes.slice(start);
}

/** How many bytes one check may read in all, which keeps the kit quick on large samples. */
const BYTES_TO_READ = 4 * 2 ** 20;
const FEWEST_OFFSETS = 8;

/** The offsets inside a file: all of them if it is small, or else up to `most`, spread over it. */
export function offsetsIn(length: number, most: number = Infinity): number[] {
  const affordable = Math.max(FEWEST_OFFSETS, Math.floor(BYTES_TO_READ / length));
  const count = Math.max(0, Math.min(length - 1, affordable, most));
  const step = (length - 1) / count;
  // The golden ratio keeps the offsets from falling at one place in records of a fixed size.
  return Array.from({ length: count }, (_, i) =>
    step === 1 ? i + 1 : 1 + Math.floor((i + ((i * 0.618034) % 1)) * step),
  );
}

export function describeOffset(bytes: Uint8Array, offset: number): string {
  const before = new TextDecoder().decode(bytes.subarray(Math.max(0, offset - 24), offset));
  const text = before.includes("\0") ? "" : ` (after ${JSON.stringify(before)})`;
  return `byte ${offset} of ${bytes.length}${text}`;
}
