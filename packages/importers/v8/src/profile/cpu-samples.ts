import {
  checkMemory,
  ProfpipeError,
  type Runtime,
  type SampleInit,
  type Stack,
  type StackTable,
} from "@profpipe/core";
import { v8StateOf, v8Tick } from "@profpipe/core/internal";
import type { Fail } from "../json-shapes.js";
import { type CallFrame, type Interner, pushCall } from "./call-tree.js";
import { markCutSites } from "./cut-stacks.js";
import { createDealer, certainStacks, type Site, type SitesOf, splitByLine } from "./hot-lines.js";
import type { RecordedThread } from "./recording.js";
import { placeTicks } from "./threads.js";

/** One node of a CPU profile's call tree. It names its children, or its parent. */
export interface CpuNode {
  readonly id: number;
  readonly callFrame: CallFrame;
  readonly children?: readonly number[];
  readonly parent?: number;
  readonly hitCount?: number;
  /** How many of its own ticks fell on each line. */
  readonly positionTicks?: readonly { readonly line: number; readonly ticks: number }[];
}

/** What the inspector's `Profiler.stop` returns. Times are in microseconds. */
export interface CpuProfile {
  readonly nodes: readonly CpuNode[];
  readonly startTime: number;
  readonly endTime: number;
  /** The id of the node that was running at each tick. */
  readonly samples?: ArrayLike<number>;
  /** The time from the tick before, or from `startTime`. */
  readonly timeDeltas?: ArrayLike<number>;
}

export const NANOSECONDS_PER_MICROSECOND = 1000;

/**
 * Calls `visit` with each tick of a CPU profile that is in memory, in order of time. The values
 * are `time` and `samples`, and a tick lasts until the next one, as in Chrome DevTools.
 */
export function decodeCpuProfile(
  profile: CpuProfile,
  interner: Interner,
  visit: (sample: SampleInit) => void,
): void {
  const fail: Fail = (reason) => {
    throw new ProfpipeError("malformed", reason);
  };
  ticksOf(profile, sitesOf(profile.nodes, interner, fail), interner).forEach(visit);
}

/** Numbers the nodes of the first `length` samples from 0, and counts the samples of each. */
export function tally(
  samples: ArrayLike<number>,
  length: number,
): { nodeOf: Uint32Array; hits: [id: number, count: number][] } {
  const nodeOf = new Uint32Array(length);
  const nodes = new Map<number, number>();
  const counts: number[] = [];
  for (let i = 0; i < length; i++) {
    let node = nodes.get(samples[i]);
    if (node === undefined) nodes.set(samples[i], (node = counts.push(0) - 1));
    counts[(nodeOf[i] = node)]++;
  }
  return { nodeOf, hits: Array.from(nodes, ([id, node]) => [id, counts[node]]) };
}

export interface Ticks extends Required<Pick<Runtime, "knowsLine">> {
  /** That of the stacks, unless all are empty. */
  readonly table: StackTable | undefined;
  forEach(visit: (sample: SampleInit) => void): void;
}

export function ticksOf(
  { startTime, endTime, samples = [], timeDeltas = [] }: CpuProfile,
  sitesOf: SitesOf,
  interner: Interner,
  threads: readonly RecordedThread[] = [],
): Ticks {
  const count = Math.min(samples.length, timeDeltas.length);
  const times = new Float64Array(count);
  for (let i = 0, time = 0; i < count; i++) times[i] = time += timeDeltas[i];
  const ends = threads.length > 1 ? placeTicks(times, endTime - startTime, threads) : undefined;
  // V8 logs ticks from two threads, so a few come late, with a negative delta.
  const order = new Uint32Array(count).map((_, i) => i);
  if (times.some((time, i) => time < times[i - 1]))
    order.sort((a, b) => times[a] - times[b] || a - b);

  const nanoseconds = (time: number): number =>
    Math.round(Math.max(0, time) * NANOSECONDS_PER_MICROSECOND);
  // Every frame exists before the first sample, so that an operator can judge a script as a whole.
  const { nodeOf, hits } = tally(samples, count);
  const shares = markCutSites(
    hits.map(([id, ticks]) => sitesOf(id, ticks)),
    interner,
  );
  const stretches = new Map<string, Set<Stack>>();

  return {
    table: shares.find(([[{ stack }]]) => stack)?.[0][0].stack?.frame.table,
    forEach(visit) {
      const deal = createDealer(shares);
      for (let i = 0; i < count; i++) {
        const tick = order[i];
        const following = i + 1 < count ? times[order[i + 1]] : endTime - startTime;
        visit(v8Tick(deal(nodeOf[tick]), times[tick], ends ? ends[tick] : following));
      }
    },
    knowsLine(stack, from, until) {
      let certain = stretches.get(`${from} ${until}`);
      if (!certain) {
        const inside = new Uint32Array(shares.length);
        times.forEach((time, i) => {
          if (nanoseconds(time) >= from && nanoseconds(time) < until) inside[nodeOf[i]]++;
        });
        stretches.set(`${from} ${until}`, (certain = certainStacks(shares, inside)));
      }
      return certain.has(stack);
    },
  };
}

/** Nodes may be listed in any order. */
export function sitesOf(nodes: readonly CpuNode[], interner: Interner, fail: Fail): SitesOf {
  const byId = new Map<number, CpuNode>();
  const parents = new Map<number, number>();
  const link = (child: number, parent: number): void => {
    if ((parents.get(child) ?? parent) !== parent) fail(`node ${child} has two parents`);
    parents.set(child, parent);
  };
  for (const node of nodes) {
    if (byId.has(node.id)) fail(`two nodes have the id ${node.id}`);
    checkMemory();
    byId.set(node.id, node);
    if (node.parent !== undefined) link(node.id, node.parent);
    for (const child of node.children ?? []) link(child, node.id);
  }

  const sites = new Map<number, Site>();

  function resolve(id: number): Site {
    const path: CpuNode[] = [];
    let above: number | undefined = id;
    for (; above !== undefined && !sites.has(above); above = parents.get(above)) {
      path.push(byId.get(above) ?? fail(`there is no node with the id ${above}`));
      if (path.length > nodes.length) fail(`the callers of node ${id} form a cycle`);
    }
    let stack: Stack = above === undefined ? null : (sites.get(above) as Site).stack;
    for (const { id: each, callFrame } of path.reverse()) {
      stack = pushCall(interner, stack, callFrame);
      sites.set(each, { stack, labels: interner.labels({ state: v8StateOf(stack) }) });
    }
    return sites.get(id) as Site;
  }

  return (id, count) =>
    splitByLine(sites.get(id) ?? resolve(id), count, byId.get(id) as CpuNode, interner);
}
