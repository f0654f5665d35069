import { type CallTree, Column } from "@profpipe/core";
import type { Sliced } from "./slices.js";

/** Visits the nodes that some slices have, callees first, each with its weight above the usual. */
export type Growth = (
  first: number,
  end: number,
  visit: (node: number, delta: number) => void,
) => void;

/** @param isUsual - The slices whose mean the others are held against. */
export function createGrowth(sliced: Sliced, tree: CallTree, isUsual: readonly boolean[]): Growth {
  const { stackIds, weights } = sliced;
  const { parents, ends } = tree;
  const usual = new Float64Array(parents.length);
  const usualCount = isUsual.filter(Boolean).length;
  isUsual.forEach((counts, slice) => {
    for (let i = sliced.first[slice]; counts && i < sliced.first[slice + 1]; i++) {
      usual[ends[stackIds[i]]] += weights[i] / usualCount;
    }
  });
  tree.accumulate(usual);

  // A slice has few of the tree's nodes, and only those are touched.
  const totals = new Float64Array(parents.length);
  const isMet = new Uint8Array(parents.length);
  const [met, path] = [new Column(Int32Array), new Column(Int32Array)];
  return (first, end, visit) => {
    for (let i = sliced.first[first]; i < sliced.first[end]; i++) {
      const leaf = ends[stackIds[i]];
      totals[leaf] += weights[i];
      for (let node = leaf; node >= 0 && !isMet[node]; node = parents[node]) {
        isMet[node] = 1;
        path.push(node);
      }
      while (path.length > 0) met.push(path.data[--path.length]);
    }
    while (met.length > 0) {
      const node = met.data[--met.length];
      visit(node, totals[node] - usual[node] * (end - first));
      if (node > 0) totals[parents[node]] += totals[node];
      totals[node] = isMet[node] = 0;
    }
  };
}
