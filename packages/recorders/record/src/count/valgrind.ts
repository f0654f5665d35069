// How Valgrind is run.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { ProfpipeError } from "@profpipe/core";

/** Those of the C library, and Zig's where it is not inlined. */
const FORKS = ["fork", "vfork", "posix_spawn*", "*.fork"];
export const EXEC: string = "execve";

const HOW_TO_GET =
  "It runs on Linux. Install it with `apt-get install valgrind`, `dnf install valgrind` or from conda-forge.";

export async function valgrindVersion(): Promise<string> {
  const { stdout } = await promisify(execFile)("valgrind", ["--version"]).catch(() => {
    throw new ProfpipeError("usage", "counting instructions needs Valgrind", { hint: HOW_TO_GET });
  });
  return stdout.trim().replace(/^valgrind-/, "");
}

export function valgrindFlags(folder: string): string[] {
  const prefix = folder.replaceAll("%", "%%");
  return [
    "--tool=callgrind",
    "--command-line-only=yes",
    "--trace-children=yes",
    "--vgdb=no",
    `--log-file=${join(prefix, "log.%p")}`,
    `--callgrind-out-file=${join(prefix, "counts.%p")}`,
    "--dump-instr=yes",
    "--smc-check=all-non-file",
    // A thread that spins would otherwise keep the one that it waits for from running.
    "--fair-sched=try",
    // A child would otherwise start with its parent's counts, and a new program drop the old one's.
    ...[...FORKS, EXEC].map((name) => `--dump-before=${name}`),
  ];
}
