import { type CallTree, formatName, type Frame, NONE, type Place, placeOf } from "@profpipe/core";
import type { Growth } from "./growth.js";
import type { Run } from "./spikes.js";

/** A call path that grew. Its place is that of the user's innermost function in it. */
export interface Cause extends Place {
  /** Outermost function first: `main > step > plan`. */
  readonly path: string;
  /** The same, with `…` for all but the user's last functions and the innermost. */
  readonly shortPath: string;
  /** Its weight above that of as many usual slices, less the causes below it. */
  readonly delta: number;
}

/** The least share of the growth that makes a cause. Smaller ones are for growth that is spread thin. */
const SHARES = [0.2, 0.05, 0];
const [MOST_CAUSES, MOST_SHOWN] = [5, 4];

/**
 * Gives the causes of a run, largest first. Growth climbs from callees to their callers until it
 * adds up to a share worth naming, so a cause is as deep as it can be while it stays in one piece.
 */
export function createExplainer(
  growthOf: Growth,
  tree: CallTree,
  isOwn: (frame: Frame) => boolean,
): (run: Run) => Cause[] {
  const { parents, rows } = tree;

  function causeOf([node, delta]: [number, number]): Cause {
    const frames: Frame[] = [];
    for (let at = node; at > 0; at = parents[at]) frames.push(tree.frameOfRow(rows[at]) as Frame);
    const shown = new Set([
      0,
      ...frames.flatMap((frame, i) => (i > 0 && isOwn(frame) ? i : [])).slice(0, MOST_SHOWN),
    ]);
    const names = frames.map(({ func }) => formatName(func));
    const kept = names.flatMap((name, i) => (shown.has(i) ? name : shown.has(i - 1) ? "…" : []));
    const [path, shortPath] = [names, kept].map((each) => each.reverse().join(" > ") || NONE);
    const place =
      frames.length > 0
        ? placeOf(frames.find(isOwn) ?? frames[0], "function")
        : { name: NONE, file: "", line: 0 };
    return { path, delta, ...place, shortPath };
  }

  return (run) => {
    const growth: [node: number, delta: number][] = [];
    growthOf(run.first, run.end, (node, delta) => growth.push([node, delta]));
    const largest = growth.reduce((most, [, delta]) => Math.max(most, delta), 0);
    for (const share of SHARES) {
      const explained = new Map<number, number>();
      const causes: [number, number][] = [];
      for (const [node, delta] of growth) {
        const below = explained.get(node) ?? 0;
        // The root is no path, unless it is all that there is.
        const isCause =
          delta - below > share * largest && (node > 0 || (share === 0 && causes.length === 0));
        if (isCause) causes.push([node, delta - below]);
        explained.set(
          parents[node],
          (explained.get(parents[node]) ?? 0) + (isCause ? delta : below),
        );
      }
      if (causes.length > 0)
        return causes
          .sort((a, b) => b[1] - a[1])
          .slice(0, MOST_CAUSES)
          .map(causeOf);
    }
    return [];
  };
}
