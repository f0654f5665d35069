// The files that Valgrind leaves.
import { existsSync, readdirSync, readFileSync, renameSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { groupBy } from "@profpipe/core/internal";
import { statusOf } from "../procfs.js";

/** A child may end only on seeing that its parent has, and then takes a while to write its counts. */
const LINGER_MS = 20_000;
const POLL_MS = 50;

export interface CountFile {
  readonly path: string;
  /** A program makes an empty one as it starts, then any numbered parts, and a last one as it ends. */
  readonly kind: "start" | "part" | "end";
}

export interface CountedProcess {
  readonly pid: number;
  /** In order. */
  readonly files: readonly CountFile[];
  /** What Valgrind said of it. */
  readonly log: string;
}

/**
 * Moves each file aside as it appears, since a program that replaces another would overwrite it.
 * The result waits for the last children, stops that, and gives the processes.
 */
export function watchCounts(folder: string): () => Promise<CountedProcess[]> {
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
  const names = (): string[] =>
    readdirSync(folder).sort(new Intl.Collator("en", { numeric: true }).compare);
  // A child that is killed leaves only its log.
  const pids = (): number[] =>
    names().flatMap((name) => (/^log\.\d+$/.test(name) ? Number(name.slice(4)) : []));
  return async () => {
    const end = Date.now() + LINGER_MS;
    while (pids().some((pid) => statusOf(pid).isRunning) && Date.now() < end) await sleep(POLL_MS);
    watcher.close();
    names().forEach(keep);
    const byProcess = groupBy(kept, ({ pid }) => pid);
    return pids().map((pid) => ({
      pid,
      files: (byProcess.get(pid) ?? [])
        .map(({ path, isPart }): CountFile => {
          const isEmpty = statSync(path).size === 0;
          return { path, kind: isEmpty ? "start" : isPart ? "part" : "end" };
        })
        // If the first file was not moved in time, it has become the last.
        .sort((a, b) => Number(a.kind === "end") - Number(b.kind === "end")),
      log: readFileSync(join(folder, `log.${pid}`), "utf8"),
    }));
  };
}
