import { basename } from "node:path";
import { formatValue, ProfpipeError } from "@profpipe/core";
import { type Adapter, notRecorded } from "./adapter.js";
import { julia } from "./julia.js";
import { node } from "./node/adapter.js";
import type { CaptureOptions, Ending, Recorded, Recording } from "./options.js";
import { withOutput } from "./output.js";
import { hashlink, luau } from "./own-profiler.js";
import { runProgram } from "./run-program.js";

export interface RecordOptions extends CaptureOptions {
  /** Passes the signals that would end this process on to the program, and lets it outlive them. */
  readonly forwardSignals?: boolean;
  /** Those beyond the standard streams that the program gets, such as `inheritedDescriptors()`. */
  readonly descriptors?: readonly number[];
  /** After this long the program gets SIGTERM, and later SIGKILL. Its capture is marked incomplete. */
  readonly timeoutMs?: number;
}

export interface RecordedRun extends Recorded {
  readonly ending: Ending;
  /** True if `timeoutMs` ended the program, whatever its `ending`. */
  readonly timedOut?: boolean;
}

/** By the name of the executable. Any other command may start Node.js somewhere along the way. */
const ADAPTERS: readonly [RegExp, Adapter][] = [
  [/^julia(-?\d.*|-debug)?$/, julia],
  [/^luau$/, luau],
  [/^hl$/, hashlink],
];

/** Takes any program. Its code is loaded on demand, so that it costs other recordings nothing. */
const counter: Adapter = {
  name: "A count",
  outputs: { instructions: "profpipe.count.pb.gz" },
  prepare: async (...args) => (await import("./count/launch.js")).launchCounted(...args),
};

/**
 * Runs a command on this process's standard streams, and records it. The command is `julia`, `luau`
 * or `hl`, or anything that starts Node.js. For `instructions`, it may be any.
 *
 * @example
 * ```ts
 * const { output, ending } = await record(["npm", "test"], { output: "tests.cpuprofile" });
 * ```
 */
export function record(
  command: readonly string[],
  options: RecordOptions = {},
): Promise<RecordedRun> {
  return recordOnce(command, options, "inherit");
}

export async function recordOnce(
  command: readonly string[],
  options: RecordOptions & Pick<Recording, "isWarmup">,
  stdin: "inherit" | "ignore",
): Promise<RecordedRun> {
  const adapter = adapterFor(command, options);
  return withOutput(adapter, command, options, async (recording) => {
    const launch = await adapter.prepare(command, recording);
    const run = runProgram(
      launch.program ?? command[0],
      launch,
      { ...options, stdin },
      recording.watchdog,
    );
    const { ending, timedOut } = await run.catch(async (error: unknown) => {
      await launch.finish?.();
      throw error;
    });
    if (!timedOut) return { ending, warnings: (await launch.finish?.(ending)) ?? [] };

    const limit = formatValue(Number(options.timeoutMs) * 1e6, "nanoseconds");
    const timeout = notRecorded(`the command was stopped at its time limit of ${limit}.`);
    const warnings = (await launch.finish?.(ending, timeout)) ?? [];
    return { ending, timedOut, warnings: [...new Set([timeout, ...warnings])] };
  });
}

export function adapterFor([program]: readonly string[], { mode }: CaptureOptions): Adapter {
  if (!program) throw new ProfpipeError("usage", "there is no command to record");
  if (mode === "instructions") return counter;
  const name = basename(program).replace(/\.exe$/i, "");
  return ADAPTERS.find(([pattern]) => pattern.test(name))?.[1] ?? node;
}
