// One thread's dumps lie in the folder itself, and each further thread's in a folder within it.
import { access, constants, mkdir, readdir, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { ProfpipeError, unwritable } from "@profpipe/core";

const DUMP = /^\d+\.heapsnapshot$/;

/** Numbered so that a shell's `*` gives them in order. */
export function dumpName(number: number): string {
  return `${String(number).padStart(4, "0")}.heapsnapshot`;
}

/** Makes the folder. Dumps of an earlier run must be neither replaced nor compared with ours. */
export async function prepareFolder(
  named: string | undefined,
  usual: string,
): Promise<{ path: string; removeIfUnused: () => Promise<void> }> {
  let path = named ?? usual;
  for (let number = 2; (await listDumps(path)).length > 0; number++) {
    if (named !== undefined) {
      const hint = "Remove them, or name another folder.";
      throw new ProfpipeError("usage", "it has heap dumps already", { source: path, hint });
    }
    path = `${usual}-${number}`;
  }
  try {
    const made = await mkdir(path, { recursive: true });
    await access(path, constants.W_OK);
    return { path, removeIfUnused: async () => void (made && (await rmdir(path).catch(() => {}))) };
  } catch (error) {
    throw unwritable(path, error);
  }
}

/** The dumps of each thread, oldest first. */
export async function listDumps(path: string): Promise<string[][]> {
  const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);
  const inner = (await namesIn(path)).map((name) => join(path, name));
  const series: string[][] = [];
  for (const folder of [path, ...inner]) {
    const names = (await namesIn(folder)).filter((name) => DUMP.test(name));
    names.sort((a, b) => parseInt(a) - parseInt(b));
    if (names.length > 0) series.push(names.map((name) => join(folder, name)));
  }
  return series;
}
