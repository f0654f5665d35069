import { fileURLToPath } from "node:url";
import { juliaScript } from "@profpipe/importer-julia";
import type { Runtime } from "./runtime.js";

// Relative to the bundle, which has all its modules in one folder.
const PRELOAD = new URL("../assets/record-preload.jl", import.meta.url);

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

export const julia: Runtime = {
  name: "Julia",
  executable: /^julia(-?\d.*|-debug)?$/,
  extensions: { cpu: ".cpu.jlprofile", allocations: ".allocs.jlprofile" },
  allocationFlag: "--sample-rate",
  // `--load` leaves the script, its arguments and every other flag to mean what they always do.
  launch(args, { mode, capture, frequency = USUAL_FREQUENCY, sampleRate = USUAL_SAMPLE_RATE }) {
    // Juliaup's `+1.10` has to stay the first argument.
    const channel = args.at(0)?.startsWith("+") ? 1 : 0;
    const sampling = mode === "cpu" ? 1 / frequency : sampleRate;
    const preload = fileURLToPath(PRELOAD);
    const hasWorkers = args.some((arg) => STARTS_WORKERS.test(arg));
    const flag = hasWorkers ? `--eval=${PRELOAD_THEN_RUN}` : `--load=${preload}`;
    return {
      args: args.toSpliced(channel, 0, flag),
      env: {
        PROFPIPE_JULIA_PRELOAD: preload,
        PROFPIPE_JULIA_SCRIPT: fileURLToPath(juliaScript),
        PROFPIPE_JULIA_RECORD: `${mode} ${sampling} ${capture}`,
      },
    };
  },
};
