import { fileURLToPath } from "node:url";
import type { Runtime } from "./runtime.js";

// Relative to the bundle, which has all its modules in one folder.
const PRELOAD = new URL("../assets/record-preload.cjs", import.meta.url);

const USUAL_FREQUENCY = 1000;
const USUAL_SAMPLE_BYTES = 32 * 1024;

export const node: Runtime = {
  name: "Node.js",
  executable: /^node(js)?([-\d].*)?$/,
  extensions: { cpu: ".cpuprofile", allocations: ".heapprofile" },
  allocationFlag: "--sample-bytes",
  runsScripts: true,
  // A flag would show in `process.execArgv`, and so reach the program's own child processes.
  launch(args, { mode, capture, frequency = USUAL_FREQUENCY, sampleBytes = USUAL_SAMPLE_BYTES }) {
    const nodeOptions = process.env.NODE_OPTIONS;
    const preload = fileURLToPath(PRELOAD).replace(/["\\]/g, "\\$&");
    return {
      args,
      env: {
        NODE_OPTIONS: `--require "${preload}" ${nodeOptions ?? ""}`,
        PROFPIPE_RECORD: JSON.stringify({ mode, capture, frequency, sampleBytes, nodeOptions }),
      },
      hearsOfSignals: true,
    };
  },
};
