// The files that Valgrind leaves.
import { existsSync, readdirSync, renameSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { groupBy } from "@profpipe/core/internal";

export interface CountFile {
  readonly path: string;
  /** A program makes an empty one as it starts, then any numbered parts, and a last one as it ends. */
  readonly kind: "start" | "part" | "end";
}

export interface CountedProcess {
  readonly pid: number;
  /** In order. */
  readonly files: readonly CountFile[];
  readonly log: string;
}

/**
 * Moves each file aside as it appears, since a program that replaces another would overwrite it.
 * The result stops that, and gives the processes.
 */
export function watchCounts(folder: string): () => CountedProcess[] {
  const kept: { pid: number; path: string; isPart: boolean }[] = [];
  function keep(name: string): boolean {
    const [, pid, part] = /^counts\.(\d+)(\.\d+)?$/.exec(name) ?? [];
    if (!pid) return false;
    const path = join(folder, `kept.${kept.length}`);
    renameSync(join(folder, name), path);
    kept.push({ pid: Number(pid), path, isPart: part !== undefined });
    return true;
  }
  const moved = new Set<string>();
  const watcher = watch(folder, { persistent: false }, (event, name) => {
    // Each move is an event too.
    if (event !== "rename" || !name || moved.delete(name)) return;
    if (existsSync(join(folder, name)) && keep(name)) moved.add(name);
  });
  return () => {
    watcher.close();
    const names = readdirSync(folder).sort(new Intl.Collator("en", { numeric: true }).compare);
    names.forEach(keep);
    const byProcess = groupBy(kept, ({ pid }) => pid);
    // A child that is killed leaves only its log.
    const pids = names.flatMap((name) => (/^log\.\d+$/.test(name) ? Number(name.slice(4)) : []));
    return pids.map((pid) => ({
      pid,
      files: (byProcess.get(pid) ?? [])
        .map(({ path, isPart }): CountFile => {
          const kind = isPart ? "part" : statSync(path).size > 0 ? "end" : "start";
          return { path, kind };
        })
        // If the first file was not moved in time, it has become the last.
        .sort((a, b) => Number(a.kind === "end") - Number(b.kind === "end")),
      log: join(folder, `log.${pid}`),
    }));
  };
}
