import { cached, stableNamesOf } from "@profpipe/core";
import type { Point, Points } from "./points.js";

/** A function, and the change of its self weight in a capture. */
export interface Cause {
  readonly name: string;
  readonly file: string;
  readonly line: number;
  readonly delta: number;
}

const MOST_CAUSES = 5;
const LEAST_SHARE = 0.05;

/** Gives the functions whose self weight changed most, in the direction of the total. */
export function causeFinder(
  points: Points,
): (before: readonly Point[], after: readonly Point[]) => Cause[] {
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
    const deltas = new Map<string, { func: number; delta: number }>();
    let change = 0;
    for (const [side, sign] of [
      [after, 1],
      [before, -1],
    ] as const) {
      const parts = side.flatMap((point) => [...point.parts.values()]);
      for (const { funcs, weights } of parts.flatMap(({ id }) => selves.get(id) ?? [])) {
        funcs.forEach((func, i) => {
          const delta = (sign * weights[i]) / parts.length;
          cached(deltas, keys[func], () => ({ func, delta: 0 })).delta += delta;
          change += delta;
        });
      }
    }
    return [...deltas.values()]
      .filter(({ delta }) => delta / change >= LEAST_SHARE)
      .sort((a, b) => Math.abs(b.delta) - Math.abs(a.delta))
      .slice(0, MOST_CAUSES)
      .map(({ func, delta }) => {
        const { name, file, line } = points.funcs[func];
        return { name, file, line, delta };
      });
  };
}
