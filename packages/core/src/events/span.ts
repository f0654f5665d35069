import type { Sample } from "./event.js";
import { valueOf } from "./metrics.js";

/** Samples that stand for less of their span than this have paused, or miss the waiting. */
const LEAST_COVERED = 0.9;

/** Measures elapsed time by the samples, for a CPU profile that does not state it. */
export class Span {
  #start = Infinity;
  #end = 0;
  #covered = 0;

  add(sample: Sample): void {
    const { origin, timestamp, labels } = sample;
    // A profiler that says what a thread was doing also samples one that waits.
    if (timestamp === undefined || !labels.state) return;
    const time = valueOf(sample, "time") * (origin.per?.count ?? 1);
    this.#start = Math.min(this.#start, timestamp);
    this.#end = Math.max(this.#end, timestamp + time);
    this.#covered += time;
  }

  /** In nanoseconds, or undefined where the samples cannot tell. */
  get length(): number | undefined {
    const length = this.#end - this.#start;
    return this.#covered > 0 && this.#covered >= LEAST_COVERED * length ? length : undefined;
  }
}
