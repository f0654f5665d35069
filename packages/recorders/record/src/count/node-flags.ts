// What `record --count` and its preload in Node.js agree on.
import { join } from "node:path";

/** Has the folder for the logs. */
export const COUNT_VARIABLE = "PROFPIPE_COUNT";

/** What the preload leaves in that folder. */
export interface NodeFacts {
  readonly version: string;
  readonly flags: readonly string[];
  /** True if it only started another Node.js, which has our flags. */
  readonly isRestarted: boolean;
}

export const factsPath = (folder: string, pid: number): string => join(folder, `node.${pid}`);

/** NODE_OPTIONS takes few of these. */
export function nodeFlags(folder: string): string[] {
  return [
    // The compiler and the collector then run on the main thread, at the same points in each run.
    "--predictable",
    "--predictable-gc-schedule",
    "--no-memory-reducer",
    "--hash-seed=1",
    "--random-seed=1",
    // Each interpreted function gets code of its own, code stays where it is, and built-ins keep their symbols.
    "--interpreted-frames-native-stack",
    "--no-compact-code-space",
    "--no-short-builtin-calls",
    "--log-code",
    "--log-source-position",
    `--logfile=${join(folder.replaceAll("%", "%%"), "v8.log")}`,
  ];
}
