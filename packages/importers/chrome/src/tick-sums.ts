import type { CaptureWriter, Labels, Stack } from "@profpipe/core";
import { nanosecondsOf } from "./shapes.js";

/** A tick lasts until the next, as in DevTools, so there is one more time. Those are in microseconds. */
export interface Ticks {
  readonly sites: Uint32Array;
  readonly times: Float64Array;
}

/** For each site: the order, the end and the length of its first tick, and then of all its others. */
const [ORDER, END, TIME, COUNT, FIELDS] = [0, 1, 2, 3, 4];

/**
 * Adds up the ticks of each site. The first stays apart and the sum ends where the last does, so
 * the order of the stacks and the span of any of them are those of the single ticks.
 */
export class TickSums {
  readonly #sums: Float64Array;
  readonly #zero: number;
  #ticks = 0;

  constructor(sites: number, zero: number) {
    this.#sums = new Float64Array(2 * sites * FIELDS);
    this.#zero = zero;
  }

  add({ sites, times }: Ticks): void {
    const sums = this.#sums;
    let start = Math.max(0, nanosecondsOf(times[0] - this.#zero));
    for (let i = 0; i < sites.length; i++) {
      const first = 2 * sites[i] * FIELDS;
      const at = sums[first + COUNT] === 0 ? first : first + FIELDS;
      const end = Math.max(0, nanosecondsOf(times[i + 1] - this.#zero));
      sums[at + ORDER] = this.#ticks + i;
      sums[at + END] = end;
      sums[at + TIME] += end - start;
      sums[at + COUNT]++;
      start = end;
    }
    this.#ticks += sites.length;
  }

  emit(sites: readonly { stack: Stack; labels: Labels }[], capture: CaptureWriter): void {
    const sums = this.#sums;
    const used = Array.from({ length: 2 * sites.length }, (_, i) => i * FIELDS)
      .filter((at) => sums[at + COUNT] > 0)
      .sort((a, b) => sums[a + ORDER] - sums[b + ORDER]);
    for (const at of used) {
      const { stack, labels } = sites[(at / FIELDS) >> 1];
      const values = [sums[at + TIME], sums[at + COUNT]];
      capture.sample({
        stack,
        labels,
        timestamp: sums[at + END] - values[0],
        values,
        sumOf: values[1],
      });
    }
  }
}
