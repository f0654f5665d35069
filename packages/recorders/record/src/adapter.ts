import { ProfpipeError, type Warning } from "@profpipe/core";
import type { CaptureOptions, Ending, Mode, Recording } from "./options.js";

/** How to record the programs of one runtime. */
export interface Adapter {
  readonly name: string;
  /** The modes that it has, each with the default name of its output. */
  readonly outputs: Readonly<Partial<Record<Mode, string>>>;
  /** What to use for the modes that it lacks. */
  readonly otherwise?: string;
  /** The one of the two ways to sample allocations that it has. */
  readonly allocationOption?: "sampleRate" | "sampleBytes";
  /** Those of the options that only some runtimes have. */
  readonly extras?: readonly Extra[];
  /** Takes the executable and its arguments. */
  prepare(words: readonly string[], recording: Recording): Promise<Launch>;
}

type Extra = keyof typeof EXTRAS;
const EXTRAS = { waits: "waits", onPeriod: "periods" } as const;

/** One run of a program. */
export interface Launch {
  /** What to run in place of the command's first word. */
  readonly program?: string;
  readonly args: readonly string[];
  /** Changes to our own environment. */
  readonly env?: Readonly<NodeJS.ProcessEnv>;
  /** Runs it in a process group of its own, so that not even Ctrl-C comes before `beforeSignal`. */
  readonly isDetached?: boolean;
  onSpawn?(pid: number): void;
  /** The program may not outlive what follows. */
  beforeSignal?(): Promise<void>;
  /**
   * Completes the output, and cleans up. Without an ending, the program could not be started. With
   * the warning of a `timeout`, the output has to show that it is incomplete.
   */
  finish?(ending?: Ending, timeout?: Warning): Promise<readonly Warning[] | void>;
}

/** Refuses what the runtime cannot do, and gives the default name of the output. */
export function checkSupport(adapter: Adapter, options: CaptureOptions): string {
  const { name, outputs, otherwise, allocationOption } = adapter;
  const { mode = "cpu" } = options;
  const output = outputs[mode];
  if (output === undefined && mode === "instructions")
    throw new ProfpipeError("usage", "instructions can only be counted from a program's start");
  if (output === undefined) {
    const reason = `only CPU time can be recorded from outside a ${name} program`;
    throw new ProfpipeError("usage", reason, { hint: otherwise });
  }
  for (const [extra, what] of Object.entries(EXTRAS) as [Extra, string][]) {
    if (!options[extra]) continue;
    if (!adapter.extras?.includes(extra))
      throw new ProfpipeError("usage", `a recording of ${name} cannot have ${what}`);
    if (mode === "heap" || (extra === "waits" && mode !== "cpu"))
      throw new ProfpipeError(
        "usage",
        `a recording of ${mode === "heap" ? "the heap" : mode} cannot have ${what}`,
      );
  }
  if (options.sites && mode !== "heap")
    throw new ProfpipeError("usage", (spell) => `${spell("sites")} is for a recording of the heap`);
  for (const option of ["sampleRate", "sampleBytes"] as const) {
    if (options[option] === undefined || option === allocationOption) continue;
    throw new ProfpipeError("usage", (spell) => `${name} has no ${spell(option)}`, {
      hint: allocationOption && ((spell) => `Use ${spell(allocationOption)}.`),
    });
  }
  return output;
}

export function notRecorded(message: string, incomplete = true): Warning {
  return { code: "not-recorded", message, ...(incomplete && { incomplete }) };
}

/** For a program that was left to run unrecorded, since it cannot be recorded as it is. */
export function unrecordable(message: string): Warning {
  return { code: "unrecordable", message, incomplete: true };
}
