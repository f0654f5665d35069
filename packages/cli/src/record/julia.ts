import { fileURLToPath } from "node:url";
import { juliaScript } from "@profpipe/importer-julia";
import type { Runtime } from "./runtime.js";

// Relative to the bundle, which has all its modules in one folder.
const PRELOAD = new URL("../assets/record-preload.jl", import.meta.url);

// Julia's own defaults.
const USUAL_FREQUENCY = 1000;
const USUAL_SAMPLE_RATE = 0.1;

export const julia: Runtime = {
  name: "Julia",
  executable: /^julia(-?\d.*|-debug)?$/,
  extensions: { cpu: ".cpu.jlprofile", allocations: ".allocs.jlprofile" },
  allocationSetting: "sampleRate",
  // `--load` leaves the script, its arguments and every other flag to mean what they always do.
  launch(args, { mode, capture, frequency = USUAL_FREQUENCY, sampleRate = USUAL_SAMPLE_RATE }) {
    // Juliaup's `+1.10` has to stay the first argument.
    const channel = args.at(0)?.startsWith("+") ? 1 : 0;
    const sampling = mode === "cpu" ? 1 / frequency : sampleRate;
    return {
      args: args.toSpliced(channel, 0, `--load=${fileURLToPath(PRELOAD)}`),
      env: {
        PROFPIPE_JULIA_SCRIPT: fileURLToPath(juliaScript),
        PROFPIPE_JULIA_RECORD: `${mode} ${sampling} ${capture}`,
      },
    };
  },
};
