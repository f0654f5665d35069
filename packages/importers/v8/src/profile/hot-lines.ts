// V8 counts the ticks of each line of a node, but does not say which tick ran which line.
import type { SampleInit, Stack } from "@profpipe/core";
import type { Interner } from "./call-tree.js";

/** Where a node's samples go. */
export type Site = Required<Pick<SampleInit, "stack" | "labels">>;

/** Gives the sites of so many samples of a node. */
export type SitesOf = (id: number, count: number) => [Site, number][];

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
  const own = positionTicks.filter(({ line }) => line >= func.line);
  // Most ticks first, which keeps the dealer's search short.
  for (const { line, ticks } of own.sort((a, b) => b.ticks - a.ticks)) {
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

/**
 * Deals out each node's sites as often as their shares say, mixed so that any stretch of time has
 * about those shares. It runs for every sample, so its state is in typed arrays.
 */
export function createDealer(
  nodes: readonly (readonly [Site, number][])[],
): (node: number) => Site {
  const sites = nodes.flatMap((shares) => shares.map(([site]) => site));
  /** For each site, the sum of its node's shares so far. */
  const ends = new Float64Array(sites.length);
  /** For each node: its first site, its number of samples, its stride and its place among them. */
  const states = new Float64Array(4 * nodes.length);
  let site = 0;
  nodes.forEach((shares, node) => {
    const first = site;
    let count = 0;
    for (const [, share] of shares) ends[site++] = count += share;
    // A stride with no factor in common with the count visits every place once.
    let stride = Math.round(count * GOLDEN_RATIO);
    while (gcd(stride, count) !== 1) stride++;
    states.set([first, count, stride, 0], 4 * node);
  });
  return (node) => {
    const at = 4 * node;
    const next = states[at + 3] + states[at + 2];
    const place = (states[at + 3] = next < states[at + 1] ? next : next - states[at + 1]);
    let found = states[at];
    while (ends[found] <= place) found++;
    return sites[found];
  };
}

function gcd(a: number, b: number): number {
  while (b > 0) [a, b] = [b, a % b];
  return a;
}

/** A line holds within a stretch if at least this share of its samples there cannot be elsewhere. */
const CERTAIN = 0.75;

/**
 * The stacks whose line is more than a guess within a stretch of time. A line with 95 of a node's 100
 * ticks has at least 45 in any half of them. With 60, it may have as few as 10.
 *
 * @param inside - How many samples of each node are in the stretch.
 */
export function certainStacks(
  nodes: readonly (readonly [Site, number][])[],
  inside: Uint32Array,
): Set<Stack> {
  const certain = new Set<Stack>();
  nodes.forEach((shares, node) => {
    const count = shares.reduce((sum, [, share]) => sum + share, 0);
    for (const [{ stack }, share] of inside[node] > 0 ? shares : []) {
      if (share - (count - inside[node]) >= (CERTAIN * share * inside[node]) / count)
        certain.add(stack);
    }
  });
  return certain;
}
