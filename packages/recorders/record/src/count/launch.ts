import { ProfpipeError } from "@profpipe/core";
import { type Launch, notRecorded } from "../adapter.js";
import { asset } from "../assets.js";
import { isNode } from "../launch/commands.js";
import { quote } from "../launch/node-args.js";
import type { Recording } from "../options.js";
import { programName } from "../run-program.js";
import { writeCounts } from "./capture.js";
import { watchCounts } from "./count-files.js";
import { JULIA_VALGRIND_FLAGS, juliaVariables } from "./julia.js";
import { COUNT_VARIABLE, nodeFlags } from "./node-flags.js";
import { NODE_PRELOAD, NODE_VALGRIND_FLAGS } from "./node.js";
import { pathOf } from "./program-path.js";
import { valgrindFlags, valgrindVersion } from "./valgrind.js";

/** Any command may start any runtime, and what is meant for one does nothing in another. */
export async function launchCounted(
  command: readonly string[],
  recording: Recording,
): Promise<Launch> {
  const [program, ...args] = command;
  const { scratch } = recording;
  const valgrind = await valgrindVersion();
  // Valgrind would say so itself, with the whole word, which may be private.
  if (!pathOf(program))
    throw new ProfpipeError(
      "usage",
      `cannot run ${programName(program)}: there is no such program`,
    );
  // It only has to fill the program's caches, which needs no Valgrind.
  if (recording.isWarmup) return { args, env: juliaVariables(scratch) };
  const preload = quote(asset(`generated/${NODE_PRELOAD}`));
  const processes = watchCounts(scratch);
  let isInterrupted = false;
  return {
    program: "valgrind",
    args: [
      ...valgrindFlags(scratch),
      ...NODE_VALGRIND_FLAGS,
      ...JULIA_VALGRIND_FLAGS,
      ...["--", program, ...(isNode(program) ? nodeFlags(scratch) : []), ...args],
    ],
    env: {
      ...juliaVariables(scratch),
      [COUNT_VARIABLE]: scratch,
      // Only the first run would compile what the later ones find there.
      NODE_DISABLE_COMPILE_CACHE: "1",
      NODE_OPTIONS: `--require ${preload} ${process.env.NODE_OPTIONS ?? ""}`.trim(),
    },
    async beforeSignal() {
      isInterrupted = true;
    },
    async finish(ending, timeout) {
      const found = await processes();
      if (ending === undefined) return [];
      const stopper = typeof ending === "string" ? ending : isInterrupted && "a signal";
      const stop = stopper ? notRecorded(`the command was stopped by ${stopper}.`) : undefined;
      return writeCounts(found, recording, { valgrind, ending, stop: timeout ?? stop });
    },
  };
}
