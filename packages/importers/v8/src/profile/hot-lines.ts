// V8 counts the ticks of each line of a node, but does not say which tick ran which line.
import { partitionPoint, type SampleInit } from "@profpipe/core";
import type { Interner } from "./call-tree.js";

/** Where a node's samples go. */
export type Site = Required<Pick<SampleInit, "stack" | "labels">>;

interface LineTicks {
  /** From 1. */
  readonly line: number;
  readonly ticks: number;
}

/** Shares out `count` samples among a node's lines. Those of no known line stay at `site`. */
export function splitByLine(
  site: Site,
  count: number,
  { positionTicks = [], hitCount = 0 }: { positionTicks?: readonly LineTicks[]; hitCount?: number },
  interner: Interner,
): [Site, number][] {
  const { stack, labels } = site;
  // A built-in function has no script, and is given the line of its caller.
  if (stack === null || stack.frame.func.line < 1) return [[site, count]];
  const { func } = stack.frame;
  const sum = positionTicks.reduce((all, { ticks }) => all + ticks, 0);
  const shares: [Site, number][] = [];
  let [seen, given] = [0, 0];
  // A line above the definition is that of another function, which was inlined.
  for (const { line, ticks } of positionTicks.filter(({ line }) => line >= func.line)) {
    const share = Math.round(((seen += ticks) / Math.max(sum, hitCount)) * count) - given;
    if (!(share > 0)) continue;
    shares.push([
      { stack: interner.push(stack.parent, interner.frame({ func, line })), labels },
      share,
    ]);
    given += share;
  }
  return given < count ? [...shares, [site, count - given]] : shares;
}

const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** Deals out each site as often as its share says, mixed so that any stretch has about those shares. */
export function createDealer(shares: readonly [Site, number][]): () => Site {
  if (shares.length === 1) return () => shares[0][0];
  let count = 0;
  const ends = shares.map(([, share]) => (count += share));
  // A stride with no factor in common with the count visits every place once.
  let stride = Math.round(count * GOLDEN_RATIO);
  while (gcd(stride, count) !== 1) stride++;
  let place = 0;
  const isBefore = (share: number): boolean => ends[share] <= place;
  return () => {
    place = (place + stride) % count;
    return shares[partitionPoint(ends.length, isBefore)][0];
  };
}

function gcd(a: number, b: number): number {
  while (b > 0) [a, b] = [b, a % b];
  return a;
}
