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

/** By how many entries of each run have the row or the node. */
export function statusOf(wasSeen: number, isSeen: number): DiffStatus | undefined {
  if (wasSeen > 0 === isSeen > 0) return undefined;
  return isSeen > 0 ? "new" : "gone";
}
