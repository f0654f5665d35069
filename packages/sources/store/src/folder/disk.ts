// The calls to the file system that a store needs, with errors that name their path.
import { lstatSync, readFileSync, type Stats, statSync } from "node:fs";
import { mkdir, open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { isProfpipeError, unreadable, unwritable } from "@profpipe/core";
import { DamagedFile } from "./damaged-file.js";

/** Windows and some network file systems cannot sync a folder. */
const CANNOT_SYNC = ["EINVAL", "ENOTSUP", "EPERM", "EISDIR"];

function codeOf(error: unknown): string {
  const cause = isProfpipeError(error) ? error.cause : error;
  return (cause as NodeJS.ErrnoException | undefined)?.code ?? "";
}

/** True if a file was not found. Another process may have merged or pruned it. */
export function isGone(error: unknown): boolean {
  return codeOf(error) === "ENOENT";
}

function isAbsent(error: unknown): boolean {
  return isGone(error) || codeOf(error) === "ENOTDIR";
}

/** @param meansEmpty - By default, what is not there or is no folder has nothing in it. */
export async function namesIn(
  folder: string,
  meansEmpty: (error: unknown) => boolean = isAbsent,
): Promise<string[]> {
  return readdir(folder).catch((error: unknown) => {
    // A link that leads nowhere may lead to a disk that is not mounted.
    if (meansEmpty(error) && !statsOf(folder)?.isSymbolicLink()) return [];
    throw unreadable(folder, error);
  });
}

/** Of a link itself, and not of its target. */
export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw unreadable(path, error);
  }
}

/** Reads a file whole, so that it cannot go away meanwhile. */
export function bytesOf(path: string): Buffer {
  try {
    // Opening a pipe would wait for ever.
    if (!statSync(path).isFile()) throw new DamagedFile(path, "is not a regular file");
    // On a thousand small files this is several times as fast as the promises are.
    return readFileSync(path);
  } catch (error) {
    if (isAbsent(error)) throw new DamagedFile(path, "is missing");
    throw isProfpipeError(error) ? error : unreadable(path, error);
  }
}

export async function write(path: string, data: Uint8Array | string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, data, { flush: true });
  } catch (error) {
    throw unwritable(dirname(path), error);
  }
}

export async function move(from: string, to: string): Promise<void> {
  await rename(from, to).catch((error: unknown) => {
    throw unwritable(dirname(to), error);
  });
}

export async function remove(path: string): Promise<void> {
  await rm(path, { force: true }).catch((error: unknown) => {
    throw unwritable(path, error);
  });
}

/** Makes the names in these folders durable, so that a power cut keeps the order of our steps. */
export async function syncFolders(folders: Iterable<string>): Promise<void> {
  for (const folder of folders) {
    try {
      const handle = await open(folder);
      await handle.sync().finally(() => handle.close());
    } catch (error) {
      if (!isGone(error) && !CANNOT_SYNC.includes(codeOf(error))) throw unwritable(folder, error);
    }
  }
}
