import { ProfpipeError, type Warning } from "@profpipe/core";
import type { Period, Periods } from "./periods.js";
import type { Scratch } from "./scratch.js";

export interface CaptureOptions {
  /**
   * What to record; `cpu` unless given. `heap` takes dumps, each of which pauses the program.
   * `instructions` counts them under Valgrind, which slows it about a hundred times.
   */
  readonly mode?: "cpu" | "allocations" | "heap" | "instructions";
  /**
   * The capture's file, or the folder for heap dumps. By default, a name that begins with `profpipe`.
   * Only a capture or an empty file is replaced.
   */
  readonly output?: string;
  /** CPU samples a second: 1000 unless given, and 10,000 for Luau. */
  readonly frequency?: number;
  /** Node.js: the mean bytes from one sampled allocation to the next; 32 KiB unless given. */
  readonly sampleBytes?: number;
  /** Julia: the fraction of allocations to record; 0.1 unless given. */
  readonly sampleRate?: number;
  /** Node.js and Julia 1.12: beside CPU time, records for how long tasks are suspended, and where. */
  readonly waits?: boolean;
  /** With `heap`: also records where objects are allocated, which slows the program several times over. */
  readonly sites?: boolean;
  /** Milliseconds from one heap dump to the next, 30,000 unless given; or of a period, 60,000. */
  readonly everyMs?: number;
  /** Node.js: takes a capture for each period, one at a time, in place of one `output`. */
  readonly onPeriod?: (period: Period) => unknown;
  /** Node.js: false keeps the names and lines of the code that ran, not of its sources. */
  readonly sourceMaps?: boolean;
  /** Where to look for scripts and maps that have moved. By default, the current folder. */
  readonly sourceRoot?: string;
  /** Node.js: keeps the credentials, queries and bodies of the URLs of scripts in a profile. */
  readonly showStrings?: boolean;
  /** Ends the recording, and keeps what there is. A program that `record` started gets SIGTERM. */
  readonly signal?: AbortSignal;
  /** Called when the options have been accepted, before the program is started or recorded. */
  readonly onStart?: () => void;
}

export interface Recorded {
  /** The capture, or the folder of heap dumps. It is undefined if nothing could be recorded. */
  readonly output: string | undefined;
  /** The heap dumps of each thread that has any, oldest first. */
  readonly dumps: readonly (readonly string[])[];
  /** What was not recorded, or not mapped. */
  readonly warnings: readonly Warning[];
}

/** How a program ended: with a status, or by a signal. */
export type Ending = number | `SIG${string}`;

export type Mode = NonNullable<CaptureOptions["mode"]>;

/** The options as an adapter gets them. */
export interface Recording extends CaptureOptions, Scratch {
  readonly mode: Mode;
  readonly everyMs: number;
  /** The waits after a command's first heap dumps, before `everyMs` applies. */
  readonly earlyMs: readonly number[];
  /** Where to write, as an absolute path: a draft of the capture, or the folder for dumps. */
  readonly target: string;
  readonly periods?: Periods;
  /** True for a run whose capture would be thrown away, and which need not write one. */
  readonly isWarmup?: boolean;
}

/** A program's first dump comes early, so that a short run has two, but after it has loaded. */
export const FIRST_DUMP_MS = 1000;
/** A short run needs a second dump before its end, since it may let go of its data at exit. */
export const EARLY_DUMPS_MS: readonly number[] = [2000, 8000];

const LONGEST_TIMER_MS = 2 ** 31 - 1;

type Quantity =
  | "frequency"
  | "sampleBytes"
  | "sampleRate"
  | "everyMs"
  | "durationMs"
  | "timeoutMs"
  | "runs"
  | "warmup";

const RANGES: Record<Quantity, [least: number, most: number]> = {
  frequency: [1, 100_000],
  sampleBytes: [1, 2 ** 30],
  sampleRate: [0, 1],
  everyMs: [1, LONGEST_TIMER_MS],
  durationMs: [1, LONGEST_TIMER_MS],
  timeoutMs: [1, LONGEST_TIMER_MS],
  runs: [1, 100_000],
  warmup: [0, 100_000],
};

export function checkRanges(options: Partial<Record<Quantity, number>>): void {
  for (const [name, [least, most]] of Object.entries(RANGES)) {
    const value = options[name as Quantity];
    if (value === undefined || (value >= least && value <= most)) continue;
    throw new ProfpipeError(
      "usage",
      (spell) => `${spell(name)} must be a number from ${least} to ${most}`,
    );
  }
}
