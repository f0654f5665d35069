import type { Analysis } from "../analysis.js";
import { tallyBy } from "../graph/retention.js";
import { factsOf, type ObjectFacts } from "../objects.js";
import { groupPaths } from "../paths/groups.js";
import { pathText } from "../paths/step.js";

/** Objects with like paths. `id` and `name` are those of the one that retains the most. */
export interface WhyRow extends ObjectFacts {
  /** A shortest strong path from a root, or `(unreachable)`. */
  readonly path: string;
  readonly count: number;
  /** Their shallow size, in bytes. */
  readonly self: number;
  /** The bytes that they retain, each counted once. */
  readonly retained: number;
}

interface LikePaths {
  /** The same for reachable objects of one class whose paths read alike. It is below `size`. */
  readonly keyOf: (object: number) => number;
  readonly size: number;
  /** The path of so many objects that are like this one. */
  readonly textOf: (object: number, count: number) => string;
}

export function likePaths(analysis: Analysis, objects: ArrayLike<number>): LikePaths {
  const { all, groupOfPath } = groupPaths(analysis.pathTree, objects);
  // Paths that differ only in plumbing read the same, and share the key of the first.
  const firstWithText = new Map<string, number>();
  const keys = all.map(({ index, spelling, step }) => {
    const text = `${step.class}\n${pathText(spelling, step)}`;
    if (!firstWithText.has(text)) firstWithText.set(text, index);
    return firstWithText.get(text) ?? index;
  });
  const { pathOf } = analysis.paths;
  const keyOf = (object: number): number => keys[groupOfPath[pathOf[object]]];
  function textOf(object: number, count: number): string {
    const { spelling, step } = all[keyOf(object)];
    // One object keeps the keys that its group has lost.
    return count === 1 ? analysis.pathText(object) : pathText(spelling, step);
  }
  return { keyOf, size: keys.length, textOf };
}

/** Reachable objects by like paths, those that retain the most first. A row is made when it is asked for. */
export function tallyPaths(
  analysis: Analysis,
  objects: ArrayLike<number>,
): { readonly largest: number; readonly row: (showStrings?: boolean) => WhyRow }[] {
  const { heap } = analysis;
  const { keyOf, size, textOf } = likePaths(analysis, objects);
  const keys = new Int32Array(heap.count).fill(-1);
  for (let at = 0; at < objects.length; at++) keys[objects[at]] = keyOf(objects[at]);
  return tallyBy(analysis, keys, size)
    .sort((a, b) => b.retained - a.retained || b.count - a.count)
    .map(({ count, self, retained, largest }) => ({
      largest,
      row: (showStrings) => ({
        ...factsOf(heap, largest, showStrings),
        path: textOf(largest, count),
        count,
        self,
        retained,
      }),
    }));
}
