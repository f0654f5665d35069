import { type Metric, stableNamesOf } from "@profpipe/core";
import { cached, isAcrossTheBoard, largestChanges } from "@profpipe/core/internal";
import type { FuncWeights } from "./func-weights.js";
import type { Point, Points } from "./points.js";

/** A function, and the change of its self weight in a capture. */
export interface Cause {
  readonly name: string;
  readonly file: string;
  /** Where it is just after the change or, if it has gone, just before. */
  readonly line: number;
  readonly column?: number;
  readonly delta: number;
  /** Set for a new function that brought most of the change. `delta` then includes what it calls. */
  readonly isNew?: true;
}

/** A function's weight in the mean capture of each side. */
interface Weights {
  /** Of those with one key, the heaviest in the capture that is nearest to the change. */
  func: number;
  before: number;
  after: number;
}

/** Gives the functions whose weight changed most, in the direction of the total. */
export function causeFinder(
  points: Points,
): (
  before: readonly Point[],
  after: readonly Point[],
) => { causes: Cause[]; acrossTheBoard: boolean } {
  const stable = stableNamesOf([...points.origins]);
  // Each build may lie in a folder of its own.
  const keys = points.funcs.map(
    ({ name, file }) => `${stable(name)}\n${file.split(/[\\/]/).at(-1)}`,
  );
  const [selves, newest] = [points.selves, points.newest].map((weights) => meansOf(weights, keys));
  const causeOf = ({ func, before, after }: Weights): Cause => {
    const { name, file, line, column } = points.funcs[func];
    return { name, file, line, ...(column > 0 && { column }), delta: after - before };
  };
  const firstSeen = new Map(keys.map((key, func) => [key, func] as const).toReversed());

  return (before, after) => {
    const all = selves(before, after);
    const largest = largestChanges(all);
    const change = all.reduce((sum, each) => sum + each.after - each.before, 0);
    const later = new Set(after.flatMap(({ parts }) => [...parts.values()].map(({ id }) => id)));
    const added = newest(before, after).find(
      (each) =>
        change > 0 &&
        each.after >= change / 2 &&
        each.before === 0 &&
        later.has(points.funcs[firstSeen.get(keys[each.func]) as number].since),
    );
    const causes = largest.map(causeOf);
    if (!added) return { causes, acrossTheBoard: isAcrossTheBoard(all, points.metric as Metric) };
    const isNamed = largest.length > 0 && keys[largest[0].func] === keys[added.func];
    const others = largest.filter(({ func }) => keys[func] !== keys[added.func]).map(causeOf);
    return {
      causes: isNamed ? causes : [{ ...causeOf(added), isNew: true }, ...others],
      acrossTheBoard: false,
    };
  };
}

/** @param keys - By function. Those with one key are one. */
function meansOf(
  weights: FuncWeights,
  keys: readonly string[],
): (before: readonly Point[], after: readonly Point[]) => Weights[] {
  const byPart = new Map<number, { funcs: number[]; weights: number[] }>();
  weights.forEach((part, func, weight) => {
    const { funcs, weights } = cached(byPart, part, () => ({ funcs: [], weights: [] }));
    funcs.push(func);
    weights.push(weight);
  });
  return (before, after) => {
    const byKey = new Map<string, Weights & { readonly nearest: number[]; most: number }>();
    for (const side of ["after", "before"] as const) {
      const nearestFirst = side === "after" ? after : before.toReversed();
      const parts = nearestFirst.flatMap((point) => [...point.parts.values()]);
      for (const { funcs, weights } of parts.flatMap(({ id }) => byPart.get(id) ?? [])) {
        funcs.forEach((func, i) => {
          const each = cached(byKey, keys[func], () => ({
            func,
            before: 0,
            after: 0,
            nearest: funcs,
            most: 0,
          }));
          if (each.nearest === funcs && weights[i] > each.most)
            [each.func, each.most] = [func, weights[i]];
          each[side] += weights[i] / parts.length;
        });
      }
    }
    return [...byKey.values()];
  };
}
