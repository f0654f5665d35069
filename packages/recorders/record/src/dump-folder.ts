// One thread's dumps lie in the folder itself, and each further thread's in a folder within it.
import { join } from "node:path";
import { type Folder, namesIn, prepareFolder } from "./folder.js";

const DUMP = /^\d+\.heapsnapshot$/;

/** Numbered so that a shell's `*` gives them in order. */
export function dumpName(number: number): string {
  return `${String(number).padStart(4, "0")}.heapsnapshot`;
}

/** Dumps of an earlier run must be neither replaced nor compared with ours. */
export function prepareDumpFolder(named: string | undefined, usual: string): Promise<Folder> {
  const hasDumps = async (path: string): Promise<boolean> => (await listDumps(path)).length > 0;
  return prepareFolder(named, usual, "heap dumps", hasDumps);
}

/** The dumps of each thread, oldest first. */
export async function listDumps(path: string): Promise<string[][]> {
  const inner = (await namesIn(path)).map((name) => join(path, name));
  const series: string[][] = [];
  for (const folder of [path, ...inner]) {
    const names = (await namesIn(folder)).filter((name) => DUMP.test(name));
    names.sort((a, b) => parseInt(a) - parseInt(b));
    if (names.length > 0) series.push(names.map((name) => join(folder, name)));
  }
  return series;
}
