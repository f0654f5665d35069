import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeRatio, medians } from "../measure.js";
import { cases as hashlink } from "./hashlink.js";
import { cases as julia } from "./julia.js";
import { cases as luau } from "./luau.js";
import { cases as node } from "./node.js";
import { cases as zig } from "./zig.js";

/** A workload prints the seconds of its own work on a line. A profiler may print more behind it. */
const workOf = ({ stdout }) => Number(stdout.match(/^\d[\d.e-]*$/gm).at(-1));

/** What each recorder costs a program: its time when recorded, against its time alone. */
export const RECORDER_TRIALS = Object.fromEntries(
  [...node, ...julia, ...luau, ...hashlink, ...zig].map(({ name, needs, prepare }) => [
    name,
    (_inputs, runs, flags) => {
      if (needs && !flags[needs]) return `not run: give --${needs}`;
      const folder = mkdtempSync(join(tmpdir(), "profpipe-bench-"));
      try {
        const { plain, recorded } = prepare(flags, folder);
        const [alone, watched] = medians([plain, recorded], runs, workOf);
        const times = `alone ${alone.seconds.toPrecision(3)} s | recorded ${watched.seconds.toPrecision(3)} s`;
        return `${times} | ${describeRatio(watched, alone, " times as long")}`;
      } finally {
        rmSync(folder, { recursive: true });
      }
    },
  ]),
);
