// For tests that look at, or harm, the files of a store in a folder.
import { cpSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./paths.js";

export const frozenStore = (version: number) =>
  join(root, `packages/sources/store/fixtures/v${version}`);

export const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();

/** Gives a function that names a new folder in this one, which is a copy of `from` if given. */
export function foldersIn(parent: string) {
  let count = 0;
  return (from?: string) => {
    const folder = join(parent, `store${++count}`);
    if (from) cpSync(from, folder, { recursive: true });
    return folder;
  };
}

/** Makes every file older than any living writer's. */
export function age(folder: string) {
  for (const path of filesIn(folder)) utimesSync(path, 0, 0);
}

export function flip(path: string, bit: number) {
  const bytes = readFileSync(path);
  bytes[bit >> 3] ^= 1 << (bit & 7);
  writeFileSync(path, bytes);
}
