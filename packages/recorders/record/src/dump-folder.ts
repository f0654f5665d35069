// One thread's dumps lie in the folder itself, and each further thread's in a folder within it.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type DumpKind, parseDumpName } from "@profpipe/core/internal";
import { type Folder, namesIn, prepareFolder } from "./folder.js";

/** Julia's dumps cannot say where their objects were allocated, so a profile lies beside them. */
export const ALLOCATIONS = "allocations.jlprofile";

/** Numbered so that a shell's `*` gives them in order. A peak has the number of the next in turn. */
export function dumpName(number: number, kind: DumpKind = ""): string {
  return `${String(number).padStart(4, "0")}${kind && `-${kind}`}.heapsnapshot`;
}

/** The allocation profile that was recorded with a dump, if there is one. */
export function allocationsBeside(dump: string): string | undefined {
  const path = join(dirname(dump), ALLOCATIONS);
  return parseDumpName(dump) && existsSync(path) ? path : undefined;
}

/** Dumps of an earlier run must be neither replaced nor compared with ours. */
export function prepareDumpFolder(named: string | undefined, usual: string): Promise<Folder> {
  const isInUse = async (path: string): Promise<boolean> =>
    (await listDumps(path)).length > 0 || existsSync(join(path, ALLOCATIONS));
  return prepareFolder(named, usual, "heap dumps", isInUse);
}

/** The dumps of each thread, oldest first. */
export async function listDumps(path: string): Promise<string[][]> {
  const inner = (await namesIn(path)).map((name) => join(path, name));
  const series: string[][] = [];
  for (const folder of [path, ...inner]) {
    const dumps = (await namesIn(folder)).flatMap(
      (name) => parseDumpName(join(folder, name)) ?? [],
    );
    if (dumps.length > 0)
      series.push(dumps.sort((a, b) => a.order - b.order).map((dump) => dump.path));
  }
  return series;
}

export function outOfMemoryName(dump: string): string {
  return join(dirname(dump), dumpName(Math.ceil(parseDumpName(dump)?.order ?? 0), "out-of-memory"));
}
