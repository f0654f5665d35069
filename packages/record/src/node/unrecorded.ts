import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";
import { formatValue, type Warning } from "@profpipe/core";
import { notRecorded } from "../adapter.js";

const POLL_MS = 100;
/** Linux counts CPU time in these. */
const TICK_MS = 10;
/** Node.js may take this much to reach the preload, and less is not worth a word of any program. */
const NOTABLE_MS = 100;

/** Finds the descendants of a process that work, but never load the preload. It needs Linux's /proc. */
export class Unrecorded {
  readonly #seen = new Map<number, { program: string; cpuMs: number }>();
  readonly #recorded = new Set<number>();
  #timer: NodeJS.Timeout | undefined;

  watch(root: number): void {
    this.#timer = setInterval(() => this.#look(root), POLL_MS);
  }

  except(pid: number): void {
    this.#recorded.add(pid);
  }

  stop(): Warning[] {
    clearInterval(this.#timer);
    const times = new Map<string, number>();
    for (const [pid, { program, cpuMs }] of this.#seen) {
      if (!this.#recorded.has(pid)) times.set(program, (times.get(program) ?? 0) + cpuMs);
    }
    const notable = [...times].filter(([, cpuMs]) => cpuMs >= NOTABLE_MS);
    return notable.map(([program, cpuMs]) => {
      const time = formatValue(cpuMs * 1e6, "nanoseconds");
      const isNode = /^node(js)?$/.test(program);
      const reason = isNode
        ? "it was started without profpipe's NODE_OPTIONS. Add to that variable instead of replacing it."
        : "it is not Node.js.";
      return notRecorded(
        `${program} took at least ${time} of CPU time, but is not recorded: ${reason}`,
        isNode,
      );
    });
  }

  #look(root: number): void {
    const pids = [root];
    for (const pid of pids) {
      try {
        for (const task of readdirSync(`/proc/${pid}/task`)) {
          const children = readFileSync(`/proc/${pid}/task/${task}/children`, "utf8");
          pids.push(...(children.match(/\d+/g) ?? []).map(Number));
        }
        if (this.#recorded.has(pid)) continue;
        // The fields after the name begin with the third. User and system time are the 14th and 15th.
        const fields =
          readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ") ?? [];
        const cpuMs = (Number(fields[11]) + Number(fields[12])) * TICK_MS;
        this.#seen.set(pid, { program: basename(readlinkSync(`/proc/${pid}/exe`)), cpuMs });
      } catch {
        // It has ended, or is another user's.
      }
    }
  }
}
