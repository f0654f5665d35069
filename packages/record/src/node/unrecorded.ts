import { readlinkSync } from "node:fs";
import { basename } from "node:path";
import { formatValue, type Warning } from "@profpipe/core";
import { notRecorded, unrecordable } from "../adapter.js";
import { isRestricted } from "../launch/node-args.js";
import { type Note, REASONS } from "../launch/notes.js";
import { argumentsOf, childrenOf, folderOf, statusOf } from "../procfs.js";

const POLL_MS = 100;
/** Node.js may take this much to reach the preload, and less is not worth a word of any program. */
const NOTABLE_MS = 100;

/** Finds the descendants of a process that work, but never load the preload. It needs Linux's /proc. */
export class Unrecorded {
  readonly #seen = new Map<number, { program: string; cpuMs: number; reason?: string }>();
  readonly #recorded = new Set<number>();
  #timer: NodeJS.Timeout | undefined;

  watch(root: number): void {
    this.#timer = setInterval(() => this.#look(root), POLL_MS);
  }

  except(pid: number): void {
    this.#recorded.add(pid);
  }

  /** Gives what it found, and what the notes say. */
  stop(notes: readonly Note[]): Warning[] {
    clearInterval(this.#timer);
    for (const { pid } of notes) if (pid !== undefined) this.except(pid);
    const reasons = new Set(notes.flatMap(({ message }) => message ?? []));
    const times = new Map<string, number>();
    for (const [pid, { program, cpuMs, reason }] of this.#seen) {
      if (this.#recorded.has(pid)) continue;
      if (reason) reasons.add(reason);
      else times.set(program, (times.get(program) ?? 0) + cpuMs);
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
    return [...Array.from(reasons, unrecordable), ...busy];
  }

  #look(root: number): void {
    const pids = [root];
    for (const pid of pids) {
      try {
        pids.push(...childrenOf(pid));
        if (this.#recorded.has(pid)) continue;
        const { cpuMs } = statusOf(pid);
        const program = basename(readlinkSync(`/proc/${pid}/exe`));
        this.#seen.set(pid, { program, cpuMs, reason: reasonOf(pid, program) });
      } catch {
        // It has ended, or is another user's.
      }
    }
  }
}

/** These run JavaScript that the user means to record, so that even a short run counts. */
function reasonOf(pid: number, program: string): string | undefined {
  if (program === "deno" || program === "bun") return REASONS[program];
  if (program !== "node") return undefined;
  return isRestricted(argumentsOf(pid), "", folderOf(pid)) ? REASONS.permission : undefined;
}
