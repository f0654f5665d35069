import { cached, stableNamesOf } from "@profpipe/core";
import type { Point, Points } from "./points.js";

/** A function, and the change of its self weight in a capture. */
export interface Cause {
  readonly name: string;
  readonly file: string;
  readonly line: number;
  readonly delta: number;
}

/** A function's self weight in the mean capture of each side. */
interface Weights {
  readonly func: number;
  before: number;
  after: number;
}

const MOST_CAUSES = 5;
const LEAST_SHARE = 0.05;
/** With less of the weight than this, the other functions are too little to go by. */
const LEAST_OTHERS = 0.1;

/** Gives the functions whose self weight changed most, in the direction of the total. */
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
  const selves = new Map<number, { funcs: number[]; weights: number[] }>();
  points.forEachSelf((part, func, self) => {
    const { funcs, weights } = cached(selves, part, () => ({ funcs: [], weights: [] }));
    funcs.push(func);
    weights.push(self);
  });

  return (before, after) => {
    const byKey = new Map<string, Weights>();
    for (const side of ["after", "before"] as const) {
      const parts = { before, after }[side].flatMap((point) => [...point.parts.values()]);
      for (const { funcs, weights } of parts.flatMap(({ id }) => selves.get(id) ?? [])) {
        funcs.forEach((func, i) => {
          cached(byKey, keys[func], () => ({ func, before: 0, after: 0 }))[side] +=
            weights[i] / parts.length;
        });
      }
    }
    const all = [...byKey.values()];
    const change = sum(all, deltaOf);
    const largest = all
      .filter((each) => deltaOf(each) / change >= LEAST_SHARE)
      .sort((a, b) => Math.abs(deltaOf(b)) - Math.abs(deltaOf(a)))
      .slice(0, MOST_CAUSES);
    const causes = largest.map((each) => {
      const { name, file, line } = points.funcs[each.func];
      return { name, file, line, delta: deltaOf(each) };
    });
    return { causes, acrossTheBoard: isAcrossTheBoard(all, largest) };
  };
}

/**
 * A slower machine makes its largest functions look guilty. It shows in the other functions: together,
 * and most of them by weight, they change at least half as steeply as the total.
 */
function isAcrossTheBoard(all: readonly Weights[], largest: readonly Weights[]): boolean {
  const growthOf = (some: readonly Weights[]): number =>
    Math.log(sum(some, ({ after }) => after) / sum(some, ({ before }) => before));
  const growth = growthOf(all);
  const follow = (some: readonly Weights[]): boolean => growthOf(some) / growth >= 0.5;
  const lasting = (some: readonly Weights[]): number =>
    sum(some, ({ before, after }) => Math.max(0, Math.min(before, after)));
  const others = all.filter((each) => !largest.includes(each));
  return (
    lasting(others) > LEAST_OTHERS * lasting(all) &&
    follow(others) &&
    lasting(others.filter((each) => follow([each]))) > lasting(others) / 2
  );
}

const deltaOf = ({ before, after }: Weights): number => after - before;

function sum(all: readonly Weights[], figureOf: (weights: Weights) => number): number {
  return all.reduce((total, each) => total + figureOf(each), 0);
}
