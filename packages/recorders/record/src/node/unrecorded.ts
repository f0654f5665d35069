import { formatValue, type Warning } from "@profpipe/core";
import { notRecorded, unrecordable } from "../adapter.js";
import { isRestricted } from "../launch/node-args.js";
import { type Note, REASONS } from "../launch/notes.js";
import { argumentsOf, folderOf, idsIn, statusOf, threadsOf, variableOf } from "../procfs.js";
import { type Descendant, ProcessTree } from "./process-tree.js";

const POLL_MS = 100;
/** Node.js may take this much to reach the preload, and less is not worth a word of any program. */
const NOTABLE_MS = 100;

/** Finds the descendants of a process that work, but never load the preload. It needs Linux's /proc. */
export class Unrecorded {
  readonly tree: ProcessTree;
  readonly #reasons = new Map<Descendant, string | undefined>();
  /** Those that need no warning, each with the CPU time that is not another program's. */
  readonly #excepted = new Map<number, number>();
  readonly #timer: NodeJS.Timeout;

  constructor(root: number) {
    this.tree = new ProcessTree(root);
    this.#timer = setInterval(() => this.#look(), POLL_MS);
  }

  /** For a process that has loaded the preload. Its start-up never counts, as it is largely ours. */
  except(pid: number, isRecorded: boolean): void {
    this.tree.add(pid);
    this.#excepted.set(pid, isRecorded ? Infinity : statusOf(pid).cpuMs);
  }

  /** Finds by their environment those that lost their parent before we saw them. */
  findOrphans(variable: string, value: string): void {
    for (const pid of idsIn("/proc")) if (variableOf(pid, variable) === value) this.tree.add(pid);
  }

  /** Those that are at work just now. */
  working(): Descendant[] {
    this.#look();
    const isWorking = (pid: number): boolean =>
      [...threadsOf(pid).values()].some((each) => each.isWorking);
    return this.tree.present.filter(
      ({ pid }) => this.#excepted.get(pid) !== Infinity && isWorking(pid),
    );
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  /** Gives their CPU time, and warns of what it found and of what the notes say. */
  soFar(notes: readonly Note[]): { cpuMs: number | undefined; warnings: Warning[] } {
    for (const { pid, message } of notes) if (pid !== undefined) this.except(pid, !message);
    const reasons = new Set(notes.flatMap(({ message }) => message ?? []));
    const times = new Map<string, number>();
    for (const [{ pid, program, status }, reason] of this.#reasons) {
      if (this.#excepted.has(pid)) continue;
      if (reason) reasons.add(reason);
      else times.set(program, (times.get(program) ?? 0) + status.cpuMs);
    }
    const notable = [...times].filter(([, cpuMs]) => cpuMs >= NOTABLE_MS);
    const busy = notable.map(([program, cpuMs]) => {
      const time = formatValue(cpuMs * 1e6, "nanoseconds");
      const fact = `${program} took at least ${time} of CPU time, but is not recorded`;
      if (!/^node(js)?$/.test(program)) return notRecorded(`${fact}: it is not Node.js.`, false);
      if (reasons.size > 0) return notRecorded(`${fact}.`);
      return notRecorded(
        `${fact}: it was started without profpipe's NODE_OPTIONS. Add to that variable instead of replacing it.`,
      );
    });
    return {
      cpuMs: this.tree.cpuMsWithout(this.#excepted),
      warnings: [...Array.from(reasons, unrecordable), ...busy],
    };
  }

  #look(): void {
    this.tree.look();
    for (const each of this.tree.present) {
      const { pid, program, status } = each;
      if (program && status.isRunning && !this.#excepted.has(pid))
        this.#reasons.set(each, reasonOf(pid, program));
    }
  }
}

/** These run JavaScript that the user means to record, so that even a short run counts. */
function reasonOf(pid: number, program: string): string | undefined {
  if (program === "deno" || program === "bun") return REASONS[program];
  if (program !== "node") return undefined;
  return isRestricted(argumentsOf(pid), "", folderOf(pid)) ? REASONS.permission : undefined;
}
