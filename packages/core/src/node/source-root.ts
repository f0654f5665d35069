import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { ProfpipeError } from "../errors.js";
import type { SourceFile, SourceRoot } from "../io/source-file.js";

const PACKAGES = "node_modules";
/** The current folder may be a whole disk. */
const MOST_ENTRIES = 100_000;
/** In folders. Each ending of a path is tried, and a capture's may have a million. */
const LONGEST_ENDING = 64;

export function openSourceRoot(folder?: string): SourceRoot {
  const root = attempt(() => realpathSync(folder ?? ".")) ?? "";
  if (folder !== undefined && !attempt(() => statSync(root).isDirectory())) {
    throw new ProfpipeError("usage", `the source root "${folder}" is not a folder`);
  }
  let index: Map<string, string[][]> | undefined;

  function fileAt(path: string, hasMoved: boolean): SourceFile | undefined {
    // Reading a pipe or a device might never end.
    const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
    if (!stats?.isFile()) return undefined;
    const way = relative(root, realpathSync(path));
    const isInside = way.split(sep)[0] !== ".." && !isAbsolute(way);
    const read = (): string | undefined =>
      attempt(() => new TextDecoder().decode(readFileSync(path)));
    return { path, isInside, hasMoved, modified: stats.mtimeMs, read };
  }

  function search(names: readonly string[]): SourceFile | undefined {
    const inPackage = names.lastIndexOf(PACKAGES);
    // A package's `index.js` is no other `index.js`, and a name alone may have a better match below.
    const last = inPackage >= 0 ? inPackage : Math.max(0, names.length - 2);
    for (let start = 0; start <= last; start++) {
      const file = fileAt(join(root, ...names.slice(start)), true);
      if (file) return file;
    }
    if (inPackage >= 0) return undefined;
    const found = closest(names, (index ??= indexOf(root)).get(names[names.length - 1]) ?? []);
    return found && fileAt(join(root, ...found), true);
  }

  return {
    find(given, { exact = false } = {}) {
      const { path, isLocal } = parse(given);
      const names = path
        .split("/")
        .filter((name) => !/^(\.{0,2}|[a-z]:)$/i.test(name))
        .slice(-LONGEST_ENDING);
      const maySearch = names.length > 0 && (!exact || names.includes(PACKAGES));
      const stated =
        isLocal && (maySearch || isAbsolute(path)) ? fileAt(resolve(root, path), false) : undefined;
      // Whoever names a root means its copy of a file.
      if (stated && (stated.isInside || folder === undefined)) return stated;
      return (maySearch ? search(names) : undefined) ?? stated;
    },
  };
}

/** The path in a file's name or URL, with forward slashes. It is empty for `node:fs` and its like. */
function parse(given: string): { path: string; isLocal: boolean } {
  // A module may be imported with a query.
  const name = given.replaceAll("\\", "/").replace(/(?<=\.[cm]?[jt]sx?)[?#].*/s, "");
  const [, scheme, host = "", rest = ""] =
    /^([a-z][\w+.-]+):(\/\/[^/]*)?([^?#]*)/i.exec(name) ?? [];
  // To look at `//host/share` is a request to that host.
  if (!scheme) return { path: name, isLocal: !name.startsWith("//") };
  const path = host === "" ? "" : (attempt(() => decodeURIComponent(rest)) ?? rest);
  const isLocal = scheme === "file" && host === "//" && !/^[/\\]{2}/.test(path);
  return { path: path.replaceAll("\\", "/").replace(/^\/(?=[a-z]:)/i, ""), isLocal };
}

/** The files under a folder by name, shallowest first, less hidden folders and installed packages. */
function indexOf(root: string): Map<string, string[][]> {
  const index = new Map<string, string[][]>();
  const folders: string[][] = [[]];
  let count = 0;
  for (const folder of folders) {
    const entries =
      attempt(() => readdirSync(join(root, ...folder), { withFileTypes: true })) ?? [];
    for (const entry of entries) {
      const path = [...folder, entry.name];
      if (entry.isDirectory()) {
        if (entry.name !== PACKAGES && !entry.name.startsWith(".")) folders.push(path);
      } else if (index.get(entry.name)?.push(path) === undefined) index.set(entry.name, [path]);
    }
    if ((count += entries.length) > MOST_ENTRIES) break;
  }
  return index;
}

/** The path that shares the longest ending with `names`. A tie has no winner, unless one is all ending. */
function closest(names: readonly string[], paths: readonly string[][]): string[] | undefined {
  const scores = paths.map((path) => {
    let shared = 0;
    while (shared < path.length && path.at(-1 - shared) === names.at(-1 - shared)) shared++;
    return shared === path.length ? shared + 0.5 : shared;
  });
  const best = scores.reduce((a, b) => Math.max(a, b), 0);
  return scores.indexOf(best) === scores.lastIndexOf(best)
    ? paths[scores.indexOf(best)]
    : undefined;
}

/** A path in a capture may be anything: too long, forbidden, or a loop of links. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
