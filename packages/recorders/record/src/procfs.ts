// What Linux's /proc says of a process. Of one that has ended, or on another system, it says nothing.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Linux counts CPU time in these. */
const TICK_MS = 10;
const PAGE_BYTES = 4096;

export interface Status {
  readonly isRunning: boolean;
  readonly isStopped: boolean;
  readonly parent: number;
  readonly cpuMs: number;
  /** The CPU time of the descendants that it has waited for. */
  readonly childrenMs: number;
  readonly residentBytes: number;
  /** Tells a process from a later one with its id. */
  readonly startedAt: string | undefined;
}

export function statusOf(pid: number): Status {
  // The fields after the name, which may hold any character, begin with the third.
  const fields = read(pid, "stat").split(") ").at(-1)?.split(" ") ?? [];
  return {
    isRunning: /^[^ZX]/.test(fields[0]),
    isStopped: fields[0] === "T",
    parent: Number(fields[1]) || 0,
    cpuMs: millisecondsAt(fields, 11),
    childrenMs: millisecondsAt(fields, 13),
    residentBytes: Number(fields[21]) * PAGE_BYTES || 0,
    startedAt: fields[19],
  };
}

export interface ThreadStatus {
  readonly name: string;
  /** It runs, or waits for a core or a disk. */
  readonly isWorking: boolean;
  readonly cpuNs: number;
}

/** By their ids, oldest first. */
export function threadsOf(pid: number): Map<number, ThreadStatus> {
  const threads = new Map<number, ThreadStatus>();
  const ids = idsIn(`/proc/${pid}/task`);
  // Ids wrap around, and `readdirSync` sorts them as text.
  ids.sort((a, b) => Number(a < pid) - Number(b < pid) || a - b);
  for (const id of ids) {
    // Not every kernel has this finer figure.
    const exactNs = parseInt(read(pid, `task/${id}/schedstat`));
    const [, name, rest] = /\(([^]*)\) (.*)/.exec(read(pid, `task/${id}/stat`)) ?? [];
    if (!rest) continue;
    const cpuNs = exactNs || millisecondsAt(rest.split(" "), 11) * 1e6;
    threads.set(id, { name, isWorking: /^[RD]/.test(rest), cpuNs });
  }
  return threads;
}

/** Adds up the time in user code and in the kernel. */
function millisecondsAt(fields: readonly string[], index: number): number {
  return (Number(fields[index]) + Number(fields[index + 1])) * TICK_MS || 0;
}

/** The CPU time so far of a process's descendants, running or ended. */
export function descendantsMs(root: number): number {
  const pids = childrenOf(root);
  for (const pid of pids) pids.push(...childrenOf(pid));
  const times = pids.map(statusOf).map(({ cpuMs, childrenMs }) => cpuMs + childrenMs);
  return times.reduce((a, b) => a + b, statusOf(root).childrenMs);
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
