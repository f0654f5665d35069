import { clockMs } from "../preload/protocol.js";
import { statusOf } from "../procfs.js";

/** The time that a command takes, without that for which we hold it up. */
export class Stopwatch {
  readonly #startMs = clockMs();
  #heldMs = 0;
  #releasedMs = this.#startMs;

  get elapsedMs(): number {
    return clockMs() - this.#startMs - this.#heldMs;
  }

  /**
   * Ends the hold of a process. Its ancestors are taken to have waited for it, but beside any other
   * process the command may have lost no time.
   */
  release(pid: number, sinceMs: number, running: readonly number[]): void {
    const line = new Set<number>();
    for (let each = pid; each > 0 && !line.has(each); each = statusOf(each).parent) line.add(each);
    if (!running.every((each) => line.has(each))) return;
    const now = clockMs();
    this.#heldMs += Math.max(0, now - Math.max(sinceMs, this.#releasedMs));
    this.#releasedMs = now;
  }
}
