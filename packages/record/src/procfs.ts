// What Linux's /proc says of a process. Of one that has ended, or on another system, it says nothing.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Linux counts CPU time in these. */
const TICK_MS = 10;

export interface Status {
  readonly isRunning: boolean;
  readonly isStopped: boolean;
  readonly cpuMs: number;
  /** Tells a process from a later one with its id. */
  readonly startedAt: string | undefined;
}

export function statusOf(pid: number): Status {
  // The fields after the name, which may hold any character, begin with the third.
  const fields = read(pid, "stat").split(") ").at(-1)?.split(" ") ?? [];
  return {
    isRunning: /^[^ZX]/.test(fields[0]),
    isStopped: fields[0] === "T",
    cpuMs: (Number(fields[11]) + Number(fields[12])) * TICK_MS || 0,
    startedAt: fields[19],
  };
}

export function childrenOf(pid: number): number[] {
  const lists = idsIn(`/proc/${pid}/task`).map((id) => read(pid, `task/${id}/children`));
  return (lists.join(" ").match(/\d+/g) ?? []).map(Number);
}

/** Without the program. A process that has set its title has none left. */
export function argumentsOf(pid: number): string[] {
  return read(pid, "cmdline").split("\0").slice(1);
}

/** What each descriptor leads to, lowest first. */
export function descriptorsOf(pid: number): Map<number, string> {
  const folder = `/proc/${pid}/fd`;
  const all = attempt(() => readdirSync(folder).map(Number), []).sort((a, b) => a - b);
  return new Map(all.map((fd) => [fd, attempt(() => readlinkSync(`${folder}/${fd}`), "")]));
}

export function folderOf(pid: number): string {
  return attempt(() => readlinkSync(`/proc/${pid}/cwd`), "/");
}

/** As it was when the process started. */
export function variableOf(pid: number, name: string): string | undefined {
  const entries = read(pid, "environ").split("\0");
  return entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
}

export function read(pid: number, name: string): string {
  return attempt(() => readFileSync(`/proc/${pid}/${name}`, "utf8"), "");
}

export function idsIn(folder: string): number[] {
  return attempt(() => readdirSync(folder).map(Number).filter(Boolean), []);
}

export function attempt<Value>(get: () => Value, otherwise: Value): Value {
  try {
    return get();
  } catch {
    return otherwise;
  }
}
