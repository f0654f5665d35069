import { basename } from "node:path";
import { ProfpipeError } from "@profpipe/core";
import type { Adapter } from "./adapter.js";
import { julia } from "./julia.js";
import { node } from "./node/adapter.js";
import type { CaptureOptions, Ending, Recorded } from "./options.js";
import { withOutput } from "./output.js";
import { hashlink, luau } from "./own-profiler.js";
import { runProgram } from "./run-program.js";

export interface RecordOptions extends CaptureOptions {
  /** Passes SIGINT, SIGTERM and SIGHUP on to the program, and lets this process outlive them. */
  readonly forwardSignals?: boolean;
}

export interface RecordedRun extends Recorded {
  readonly ending: Ending;
}

/** By the name of the executable. Any other command may start Node.js somewhere along the way. */
const ADAPTERS: readonly [RegExp, Adapter][] = [
  [/^julia(-?\d.*|-debug)?$/, julia],
  [/^luau$/, luau],
  [/^hl$/, hashlink],
];

/**
 * Runs a command on this process's standard streams, and records it. The command is `julia`, `luau`
 * or `hl`, or anything that starts Node.js.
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
  options: RecordOptions,
  stdin: "inherit" | "ignore",
): Promise<RecordedRun> {
  const adapter = adapterFor(command);
  const [program, ...args] = command;
  return withOutput(adapter, command, options, async (recording) => {
    const launch = await adapter.prepare(args, recording);
    const ending = await runProgram(program, launch, options, stdin).catch(
      async (error: unknown) => {
        await launch.finish?.();
        throw error;
      },
    );
    return { ending, warnings: (await launch.finish?.(ending)) ?? [] };
  });
}

export function adapterFor([program]: readonly string[]): Adapter {
  if (!program) throw new ProfpipeError("usage", "there is no command to record");
  const name = basename(program).replace(/\.exe$/i, "");
  return ADAPTERS.find(([pattern]) => pattern.test(name))?.[1] ?? node;
}
