// For stacks that do not fit: which calls to keep.
import type { CallTree } from "@profpipe/core";
import type { PartWeights } from "./weights.js";

/** A long chain would use up the room of everything beside it. */
const MOST_DEPTH = 1000;

/** Gives the marks of the so many widest nodes. Every metric counts alike. */
export function createPicker(
  tree: CallTree,
  parts: readonly PartWeights[],
): (count: number) => Uint8Array {
  const { parents, ends } = tree;
  const measures = parts.flatMap(({ values }) => values);
  const sizes = measures.map(
    (measure) => ends.reduce((sum, _, entry) => sum + Math.abs(measure(entry)), 0) || 1,
  );
  const widths = tree.totalWeights((entry) =>
    measures.reduce((sum, measure, i) => sum + Math.abs(measure(entry)) / sizes[i], 0),
  );
  tree.depths().forEach((depth, node) => depth > MOST_DEPTH && (widths[node] = -1));
  const ascending = widths.toSorted();

  return (count) => {
    const least = Math.max(0, ascending.at(-count) ?? 0);
    let ties = count - (ascending.length - 1 - ascending.lastIndexOf(least));
    const kept = new Uint8Array(parents.length);
    kept[0] = 1;
    for (let node = 1; node < kept.length; node++) {
      const isWide =
        widths[node] > least || (widths[node] === least && kept[parents[node]] && ties-- > 0);
      kept[node] = isWide ? kept[parents[node]] : 0;
    }
    return kept;
  };
}
