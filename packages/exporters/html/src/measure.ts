import type { CallTree, Stacks, Weights } from "@profpipe/core";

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
  /** Self and total by function: after and, in a diff, before. */
  readonly byFunction: readonly Float64Array[];
  /** The most characters that one figure takes in JSON, with its comma. */
  readonly figureLength: number;
}

const LONGEST_NUMBER = "-0.0000012345678901234567".length;

export function measure(tree: CallTree, { entries, diff }: Stacks, metric: number): Measure {
  const runs = [(entry: number) => entries[entry].values[metric]];
  if (diff) runs.push((entry) => entries[entry].before?.[metric] ?? 0);
  const [after, before] = runs.map((weightOf) => tree.weigh(weightOf)) as [Weights, Weights?];
  const byFunction = runs
    .map((weightOf) => tree.weighRows(weightOf))
    .flatMap(({ self, total }) => [self, total]);
  const room = (value: number, node: number): number =>
    Math.max(Math.abs(value), Math.abs(before?.self[node] ?? 0));
  const isPlain = !before && tree.ends.every((node) => after.self[node] >= 0);
  const own = isPlain ? undefined : after.self.map(room);
  const width = own && { self: own, total: tree.accumulate(own.slice()) };

  const largest = (width ?? after).total[0];
  const isWhole =
    Number.isSafeInteger(largest) &&
    [after, before].every((weights) =>
      tree.ends.every((node) => Number.isInteger(weights?.self[node] ?? 0)),
    );
  const figureLength = (isWhole ? `-${largest}`.length : LONGEST_NUMBER) + 1;
  return { after, before, width, byFunction, figureLength };
}
