import { existsSync } from "node:fs";
import { open, rename } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { juliaScript } from "@profpipe/importer-julia";
import type { Adapter } from "./adapter.js";
import { asset } from "./assets.js";
import { ALLOCATIONS, listDumps, outOfMemoryName } from "./dump-folder.js";
import { FIRST_DUMP_MS } from "./options.js";
import { OUT_OF_MEMORY, watchMemoryKills } from "./out-of-memory.js";

// Julia's own defaults.
const USUAL_FREQUENCY = 1000;
const USUAL_SAMPLE_RATE = 0.1;

/** `-p` and its like. An argument of the script that looks the same does no harm. */
const STARTS_WORKERS = /^(-[a-z]*p|--procs|--machine-file)/i;

// With workers, `--load` loads into each of them, and in Julia 1.12 it fails. `--eval` does neither,
// but makes Julia leave the script in ARGS, so we run it unless the user has an `--eval` too.
const PRELOAD_THEN_RUN = `
include(ENV["PROFPIPE_JULIA_PRELOAD"])
let commands = Base.unsafe_load_commands(Base.JLOptions().commands)
    if !isempty(ARGS) && count(command -> command[1] in "eEm", commands) == 1
        @eval Base PROGRAM_FILE = popfirst!(ARGS)
        Base.exit_on_sigint(!isinteractive())
        include(Base.PROGRAM_FILE)
    end
end`;

export const julia: Adapter = {
  name: "Julia",
  outputs: {
    cpu: "profpipe.cpu.jlprofile",
    allocations: "profpipe.allocs.jlprofile",
    heap: "profpipe-heaps",
  },
  allocationOption: "sampleRate",
  extras: ["waits"],
  // `--load` leaves the script, its arguments and every other flag to mean what they always do.
  async prepare([, ...args], recording) {
    const { mode, target, drafts, everyMs, sites } = recording;
    const { frequency = USUAL_FREQUENCY, sampleRate = USUAL_SAMPLE_RATE } = recording;
    // Juliaup's `+1.10` has to stay the first argument.
    const channel = args.at(0)?.startsWith("+") ? 1 : 0;
    const delays = `${Math.min(everyMs, FIRST_DUMP_MS) / 1000},${everyMs / 1000}`;
    const setting = mode === "heap" ? delays : mode === "cpu" ? 1 / frequency : sampleRate;
    const preload = asset(mode === "heap" ? "record-heap.jl" : "record-preload.jl");
    const hasWorkers = args.some((arg) => STARTS_WORKERS.test(arg));
    const flag = hasWorkers ? `--eval=${PRELOAD_THEN_RUN}` : `--load=${preload}`;
    const wasKilled = watchMemoryKills();
    return {
      args: args.toSpliced(channel, 0, flag),
      env: {
        PROFPIPE_JULIA_PRELOAD: preload,
        ...(sites && {
          PROFPIPE_JULIA_ALLOCATIONS: `allocations ${sampleRate} ${join(target, ALLOCATIONS)}`,
        }),
        ...((mode !== "heap" || sites) && { PROFPIPE_JULIA_SCRIPT: fileURLToPath(juliaScript) }),
        PROFPIPE_JULIA_RECORD: `${recording.waits ? "wall" : mode} ${setting} ${target}`,
        ...(mode === "heap" && { PROFPIPE_JULIA_DRAFTS: drafts }),
      },
      async finish(ending, timeout) {
        if (timeout && mode !== "heap" && existsSync(target)) await removeEndLine(target);
        if (ending !== "SIGKILL" || timeout || !wasKilled()) return [];
        const last = mode === "heap" ? (await listDumps(target)).at(0)?.at(-1) : undefined;
        if (last) await rename(last, outOfMemoryName(last));
        return [{ code: OUT_OF_MEMORY, message: "Julia ran out of memory: the system killed it." }];
      },
    };
  },
};

const LONGEST_END_LINE = 32;

/** That is how the format says that a capture is not whole. */
async function removeEndLine(path: string): Promise<void> {
  const file = await open(path, "r+");
  try {
    const position = Math.max((await file.stat()).size - LONGEST_END_LINE, 0);
    const { buffer } = await file.read({ buffer: Buffer.alloc(LONGEST_END_LINE), position });
    await file.truncate(position + buffer.lastIndexOf("\nend ") + 1);
  } finally {
    await file.close();
  }
}
