// Finds and ends the processes that a command started. Beyond the first, that needs Linux's /proc.
import { childrenOf, idsIn, statusOf, variableOf } from "./procfs.js";
import { POLL_MS, until } from "./until.js";

/** The variable whose value marks a command's processes, which it does even when they are orphans. */
export const MARK = "PROFPIPE_RUN";
/** How long a process has from SIGTERM to SIGKILL. Julia takes seconds to save its capture. */
export const GRACE_MS = 10_000;

export class Descendants {
  readonly #mark: string;
  /** When each began. */
  readonly #known = new Map<number, string | undefined>();

  constructor(mark: string, root: number | undefined) {
    this.#mark = mark;
    if (root) this.#add(root);
  }

  /** Learns the children of those that are known. One without the mark can only be found so. */
  follow(): void {
    for (const [pid, startedAt] of this.#known) {
      const status = statusOf(pid);
      if (!status.isRunning || status.startedAt !== startedAt) this.#known.delete(pid);
      else for (const child of childrenOf(pid)) this.#add(child);
    }
  }

  /** Those that run now. */
  find(): number[] {
    for (const pid of idsIn("/proc")) {
      if (variableOf(pid, MARK) === this.#mark) this.#add(pid);
    }
    this.follow();
    return [...this.#known.keys()];
  }

  /** False if some still run after this long. */
  haveEnded(patienceMs: number): Promise<boolean> {
    return until(() => this.find().length === 0, patienceMs);
  }

  /** Asks them to end, and kills those that do not. */
  async end(): Promise<void> {
    for (const pid of this.find()) signal(pid, "SIGTERM");
    let patienceMs = GRACE_MS;
    // One may start another just then. One that is another user's cannot be killed at all.
    for (let tries = 0; tries < 10 && !(await this.haveEnded(patienceMs)); tries++) {
      for (const pid of this.find()) signal(pid, "SIGKILL");
      patienceMs = POLL_MS;
    }
  }

  #add(pid: number): void {
    const { isRunning, startedAt } = statusOf(pid);
    if (isRunning) this.#known.set(pid, startedAt);
  }
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended, or is another user's.
  }
}
