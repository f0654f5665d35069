import { cached } from "../util/cached.js";
import type { Allocation, Sample } from "./event.js";
import { isIdle } from "./idle.js";
import { valueOf } from "./metrics.js";
import type { Capture, Metric } from "./origin.js";
import { Span } from "./span.js";
import { type Totals, totalsOf } from "./totals.js";

/** The busy weight of a capture before any operator, with a sum for each of its metrics. */
export class Tally {
  readonly busy: number[];
  /** The part of that whose stacks are incomplete, by the value of the label `unplaced`. */
  readonly unplaced: Map<string, number[]> = new Map();
  /** The sum of the squares of its allocations' sizes, which says how well a sample of them adds up. */
  squaredBytes: number = 0;
  readonly span: Span = new Span();

  constructor(metrics: readonly Metric[]) {
    this.busy = metrics.map(() => 0);
  }

  add(event: Sample | Allocation): void {
    if (event.kind === "sample") this.span.add(event);
    if (event.kind === "sample" && isIdle(event)) return;
    addTo(this.busy, event);
    if (event.kind === "allocation" && event.count > 0) {
      this.squaredBytes += valueOf(event, "bytes") ** 2 / event.count;
    }
    const { unplaced } = event.labels;
    if (unplaced === undefined) return;
    const sums = cached(this.unplaced, String(unplaced), () => this.busy.map(() => 0));
    addTo(sums, event);
  }
}

function addTo(sums: number[], event: Sample | Allocation): void {
  const { metrics } = event.origin;
  for (let i = 0; i < sums.length; i++) {
    sums[i] += event.kind === "sample" ? event.values[i] : valueOf(event, metrics[i].name);
  }
}

/** Leads from a capture's own origin to its tally, out of JSON. */
export const TALLY: unique symbol = Symbol.for("profpipe.tally");

export function tallyOf({ origin }: Capture): Tally | undefined {
  return (origin as { [TALLY]?: Tally })[TALLY];
}

/** A capture's totals, with the span of its samples if they say nothing of elapsed time. */
export function totalsWithSpan(capture: Capture): Totals {
  const [totals, span] = [totalsOf(capture), tallyOf(capture)?.span.length];
  return totals.elapsed === undefined && span !== undefined ? { span, ...totals } : totals;
}
