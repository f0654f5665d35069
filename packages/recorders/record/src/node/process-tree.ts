// The CPU time of a command's processes. Linux adds that of a child to its parent's when the parent
// has waited for it, so even those count that lived between two looks.
import { readlinkSync } from "node:fs";
import { basename } from "node:path";
import { attempt, childrenOf, type Status, statusOf } from "../procfs.js";

/** After our last look, a process frees its memory and ends our threads. Its figures are also rounded. */
const ENDING_MS = 30;
const ENDING_MS_PER_BYTE = 0.2 / 2 ** 20;

export interface Descendant {
  readonly pid: number;
  /** As of the latest look. */
  status: Status;
  program: string;
  /** No process of the command will wait for it. */
  isOrphan: boolean;
}

export class ProcessTree {
  /** Those that have ended too. */
  readonly all: Descendant[] = [];
  readonly #root: number;
  readonly #present = new Map<number, Descendant>();
  /** The time of our own children, until the root joins them. */
  #reapedMs = statusOf(process.pid).childrenMs;

  constructor(root: number) {
    this.#root = root;
    this.add(root);
  }

  get present(): Descendant[] {
    return [...this.#present.values()];
  }

  add(pid: number): void {
    if (this.#present.has(pid)) return;
    const status = statusOf(pid);
    if (status.startedAt === undefined) return;
    const isOrphan = pid !== this.#root && !this.#present.has(status.parent);
    const descendant = { pid, status, program: "", isOrphan };
    this.#present.set(pid, descendant);
    this.all.push(descendant);
  }

  look(): void {
    for (const [pid, known] of this.#present) {
      const status = statusOf(pid);
      if (status.startedAt !== known.status.startedAt) {
        this.#present.delete(pid);
        continue;
      }
      known.isOrphan ||= status.parent !== known.status.parent;
      known.status = status;
      // That fails for one that has ended, or is another user's.
      known.program = attempt(() => basename(readlinkSync(`/proc/${pid}/exe`)), known.program);
      for (const child of childrenOf(pid)) this.add(child);
    }
    if (this.#present.has(this.#root)) this.#reapedMs = statusOf(process.pid).childrenMs;
  }

  /** For a process that is held at its exit, and so waits for no more children. */
  onExit(pid: number): void {
    this.look();
    for (const each of this.#present.values()) {
      // Its figures of now are better than ours of later, which have its ending in them.
      const isRoot = each.pid === pid && pid === this.#root;
      each.isOrphan ||= isRoot || each.status.parent === pid;
    }
  }

  /** The time of all processes, less up to so much of each of these. It is unknown without Linux's /proc. */
  cpuMsWithout(excepted: ReadonlyMap<number, number>): number | undefined {
    if (this.all.length === 0) return undefined;
    const isApart = (each: Descendant): boolean =>
      each.isOrphan || this.#present.get(each.pid) === each;
    let total = isApart(this.all[0]) ? 0 : statusOf(process.pid).childrenMs - this.#reapedMs;
    let seen = 0;
    for (const each of this.all) {
      const { cpuMs, childrenMs, residentBytes } = each.status;
      const endingMs = isApart(each) ? 0 : ENDING_MS + residentBytes * ENDING_MS_PER_BYTE;
      if (isApart(each)) total += cpuMs + childrenMs;
      const exceptedMs = Math.min(cpuMs, excepted.get(each.pid) ?? 0);
      if (excepted.has(each.pid)) total -= exceptedMs + endingMs;
      seen += cpuMs - exceptedMs;
    }
    return Math.max(Math.round(total), seen);
  }
}
