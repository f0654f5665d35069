// tsx compiles in memory, and V8 names the result after the original file. The only trace of the
// map is tsx's cache, in which each file is the JSON of `{ code, map }`.
import type { FoundMap } from "./found-map.js";
import { Script } from "./script.js";

/** Gives the latest compilation of a file that fits the capture. */
type FromTsx = (file: string, fits: (script: Script) => boolean) => FoundMap | undefined;

interface Entry {
  readonly modified: number;
  read(): string;
}

export function createTsxCache(): FromTsx {
  let bySource: Map<string, Entry[]> | undefined;
  const parsed = new Map<Entry, FoundMap & { script: Script }>();

  function open(entry: Entry, file: string): FoundMap & { script: Script } {
    const { code, map } = JSON.parse(entry.read()) as { code: unknown; map: unknown };
    const { modified } = entry;
    return {
      script: new Script(String(code)),
      url: file,
      isInside: false,
      hasMoved: false,
      modified,
      read: () => map,
    };
  }

  return (file, fits) => {
    for (const entry of (bySource ??= indexCache()).get(file.replaceAll("\\", "/")) ?? []) {
      try {
        const found = parsed.get(entry) ?? open(entry, file);
        parsed.set(entry, found);
        if (fits(found.script)) return found;
      } catch {
        // A process that exits at once leaves its last entries half written.
      }
    }
    return undefined;
  };
}

/** The entries by the file that they were compiled from, latest first. A browser has none. */
function indexCache(): Map<string, Entry[]> {
  const index = new Map<string, Entry[]>();
  const host = (globalThis as { process?: NodeJS.Process }).process;
  if (!host?.getBuiltinModule) return index;
  const [fs, os] = [host.getBuiltinModule("node:fs"), host.getBuiltinModule("node:os")];
  const user = host.geteuid?.() ?? os.userInfo().username;

  for (const folder of [`tsx-cache-${user}`, `tsx-${user}`].map(
    (name) => `${os.tmpdir()}/${name}`,
  )) {
    try {
      for (const name of fs.readdirSync(folder).filter((name) => /^\d+-[\da-f]{40}$/.test(name))) {
        const stats = fs.lstatSync(`${folder}/${name}`, { throwIfNoEntry: false });
        // Anyone may write to the temporary folder.
        if (!stats?.isFile() || (typeof user === "number" && stats.uid !== user)) continue;
        const read = (): string => fs.readFileSync(`${folder}/${name}`, "utf8");
        const source = /[{,]"sources":\[("(?:[^"\\]|\\.)*")\]/.exec(read())?.[1];
        if (source === undefined) continue;
        const file = (JSON.parse(source) as string).replaceAll("\\", "/");
        index.set(file, [...(index.get(file) ?? []), { modified: stats.mtimeMs, read }]);
      }
    } catch {
      // tsx has not run here, or is clearing its cache.
    }
  }
  for (const entries of index.values()) entries.sort((a, b) => b.modified - a.modified);
  return index;
}
