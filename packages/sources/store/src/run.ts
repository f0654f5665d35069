// Tells one run from another. Their figures cannot: exact counts repeat, and a revert measures as before.
import { realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, normalize, relative, resolve, sep } from "node:path";
import type { KnownCapture } from "./backend.js";
import { hashOf, randomId } from "./ids.js";
import { DAY_MS, dayOf } from "./schema.js";

export interface Run {
  readonly id: bigint;
  /** The id that it had if it was added without a time, and the time that it then got is now given. */
  readonly untimed: bigint;
  /** The hash of its events and labels alone, which was the id in layout 1. */
  readonly content: bigint;
  /** Its input, as the store may keep it. */
  readonly name: string;
  /** True if a capture that has `content` for its id was this run. */
  readonly was: (known: KnownCapture) => boolean;
}

interface File {
  /** Without links, so it is the same from any working folder. */
  readonly path: string;
  readonly modifiedNs: bigint;
}

/** Anyone's home folder, and what is in it. */
const HOME = /^(\w:)?[\\/](home|Users)[\\/][^\\/]|^\/root(\/|$)/;

/**
 * A run is a file at the time that the caller gives, or else as it was last written. Of a pipe or
 * of data in memory only a given time says that it was sent before.
 *
 * @param sources - The names of the inputs that its events came from.
 */
export function runOf(content: bigint, sources: readonly string[], time: number | undefined): Run {
  const files = sources.map(fileAt);
  function idAt(time: number | undefined): bigint {
    const inputs = files.map((file, i) =>
      file ? [file.path, time ?? file.modifiedNs] : [sources[i], time ?? randomId()],
    );
    return hashOf([JSON.stringify([content, time, ...inputs.flat()].map(String))]);
  }
  const [[source], [file]] = [sources, files];

  function was({ day, name = source, time: stored }: KnownCapture): boolean {
    if (name !== source && !(file && couldName(name, file, source))) return false;
    if (time !== undefined) return stored === undefined ? dayOf(time) === day : stored === time;
    // A file that was written after the capture was stored is a later run.
    const latest = stored ?? Date.parse(day) + DAY_MS;
    return file !== undefined && file.modifiedNs / 1_000_000n <= latest;
  }
  return {
    id: idAt(time),
    untimed: idAt(undefined),
    content,
    name: withoutPrivateFolders(source),
    was,
  };
}

/** The regular file of this name, or the one that standard input is redirected from. */
function fileAt(source: string): File | undefined {
  try {
    const path = realpathSync.native(source === "(standard input)" ? "/dev/stdin" : source);
    const stats = statSync(path, { bigint: true });
    return stats.isFile() ? { path, modifiedNs: stats.mtimeNs } : undefined;
  } catch {
    return undefined;
  }
}

/** True if a stored name leads to this file from some working folder. */
function couldName(name: string, { path }: File, source: string): boolean {
  if (fileAt(name)?.path === path) return true;
  const ending = sep + normalize(name).replace(/^(\.\.[\\/])+/, "");
  return !isAbsolute(name) && [path, resolve(source)].some((each) => each.endsWith(ending));
}

/** A path in a home folder becomes one from the working folder if it is in there, or else the file's name. */
function withoutPrivateFolders(source: string): string {
  const isInside = (folder: string, path: string): boolean =>
    `${path}${sep}`.startsWith(folder + sep);
  const isPrivate = (path: string): boolean => HOME.test(path) || isInside(homedir(), path);
  if (!isAbsolute(source) || !isPrivate(resolve(source))) return source;
  const folder = process.cwd();
  return isPrivate(folder) && isInside(folder, resolve(source))
    ? relative(folder, source)
    : basename(source);
}
