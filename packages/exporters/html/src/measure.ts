import type { Stacks } from "@profpipe/core";
import { accumulate, type CallTree, weigh, type Weights } from "./call-tree.js";

/** One metric's figures on a call tree. */
export interface Measure {
  readonly after: Weights;
  /** Set in a diff. */
  readonly before: Weights | undefined;
  /**
   * The room that nodes take in the picture, where `after` will not do: a negative value needs room
   * too, and so does code that is gone.
   */
  readonly width: Weights | undefined;
  /** The most characters that one figure takes in JSON, with its comma. */
  readonly figureLength: number;
}

const LONGEST_NUMBER = "-0.0000012345678901234567".length;

export function measure(tree: CallTree, { entries, diff }: Stacks, metric: number): Measure {
  const after = weigh(tree, (entry) => entries[entry].values[metric]);
  const before = diff ? weigh(tree, (entry) => entries[entry].before?.[metric] ?? 0) : undefined;
  const room = (value: number, node: number): number =>
    Math.max(Math.abs(value), Math.abs(before?.self[node] ?? 0));
  const isPlain = !before && after.self.every((value) => value >= 0);
  const width = isPlain ? undefined : accumulate(tree, after.self.map(room));

  const largest = (width ?? after).total[0];
  const isWhole =
    Number.isSafeInteger(largest) &&
    [after, before].every((weights) => weights?.self.every(Number.isInteger) ?? true);
  const figureLength = (isWhole ? `-${largest}`.length : LONGEST_NUMBER) + 1;
  return { after, before, width, figureLength };
}
