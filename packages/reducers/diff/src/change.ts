import type { Margin } from "@profpipe/core";

/** One figure in two runs. */
export interface Change extends Margin {
  readonly before: number;
  readonly after: number;
  readonly delta: number;
  /** `delta` as a fraction of `before`; `null` where that is 0. */
  readonly ratio: number | null;
}

/** Set on a row or a node that only one of the runs has. */
export type DiffStatus = "new" | "gone";

export function deltaOf(before: number, after: number): number {
  const isNoise =
    !(Number.isInteger(before) && Number.isInteger(after)) &&
    Math.abs(after - before) <= ROUNDING * Math.abs(before);
  return isNoise ? 0 : after - before;
}

export function changeOf(before: number, after: number, margin?: Margin): Change {
  const delta = deltaOf(before, after);
  const change = { before, after, delta, ratio: before === 0 ? null : delta / Math.abs(before) };
  return margin ? { ...change, ...margin } : change;
}

/** By how many entries of each run have the row or the node. */
export function statusOf(wasSeen: number, isSeen: number): DiffStatus | undefined {
  if (wasSeen > 0 === isSeen > 0) return undefined;
  return isSeen > 0 ? "new" : "gone";
}

/** Scaled values that were added in another order differ by less than this fraction. */
const ROUNDING = 1e-9;
