import { checkMemory, EdgeKind } from "@profpipe/core";
import { branchesOf } from "./branches.js";
import { EMPTY_PATH, type PathIndex } from "./path-index.js";
import type { PathTree } from "./path-tree.js";
import { NO_PATH, ROOT_STEP, spell, type Spelling, type Step } from "./step.js";

/** Objects whose paths are alike: `players.ada.bag` and `players.bob.bag` are `players[*].bag`. */
export interface PathGroup {
  /** Its position in {@link PathGroups.all}. */
  readonly index: number;
  readonly holder: PathGroup | undefined;
  readonly children: PathGroup[];
  readonly step: Step;
  readonly spelling: Spelling;
  readonly depth: number;
  /** The objects at this very path. */
  readonly count: number;
  readonly bytes: number;
  /** These two include everything further along the path. */
  readonly totalCount: number;
  readonly totalBytes: number;
}

export interface PathGroups {
  /** Holders first, beginning with one that stands for all the roots. */
  readonly all: readonly PathGroup[];
  /** By path: its group's index, or -1 if it is too small to get a group. */
  readonly groupOfPath: Int32Array;
  /** The same by object, with -1 for an unreachable one too. It is made on first use. */
  readonly groupOf: Int32Array;
}

const TOP: Step = {
  kind: ROOT_STEP,
  name: "",
  class: "",
  title: "",
  internal: false,
  repeats: false,
  skips: false,
};

/**
 * Merges like paths, from the roots down. With `leadingTo`, it makes groups for those objects,
 * however small, and for their holders; and no others.
 */
export function groupPaths(tree: PathTree, leadingTo?: ArrayLike<number>): PathGroups {
  const { paths } = tree;
  const wanted = leadingTo && markPathsTo(paths, leadingTo);
  const smallest = smallestGroup(tree.totalBytes[EMPTY_PATH]);
  const deservesGroup = (members: readonly number[], depth: number): boolean =>
    wanted ? sum(wanted, members) > 0 : sum(tree.totalBytes, members) >= smallest(depth);
  const all: PathGroup[] = [];
  const groupOfPath = new Int32Array(paths.size).fill(-1);
  const pending: { group: PathGroup; members: readonly number[] }[] = [];

  function add(holder: PathGroup | undefined, step: Step, members: readonly number[]): void {
    const group: PathGroup = {
      index: all.length,
      holder,
      children: [],
      step,
      spelling: holder ? spell(holder.spelling, step) : NO_PATH,
      depth: holder ? holder.depth + 1 : 0,
      count: sum(tree.count, members),
      bytes: sum(tree.bytes, members),
      totalCount: sum(tree.totalCount, members),
      totalBytes: sum(tree.totalBytes, members),
    };
    checkMemory(4);
    all.push(group);
    holder?.children.push(group);
    for (const path of members) groupOfPath[path] = group.index;
    pending.push({ group, members });
  }

  add(undefined, TOP, [EMPTY_PATH]);
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { group } = next;
    for (const [key, members] of branchesOf(tree, next.members, group.count)) {
      if (!deservesGroup(members, group.depth)) continue;
      const step = paths.describe(members);
      add(group, key < 0 ? { ...step, kind: EdgeKind.element, name: "" } : step, members);
    }
  }
  groupOfPath[EMPTY_PATH] = -1;
  let groupOf: Int32Array | undefined;
  return {
    all,
    groupOfPath,
    get groupOf(): Int32Array {
      return (groupOf ??= lookUp(paths.pathOf, groupOfPath));
    },
  };
}

function lookUp(keys: Int32Array, table: Int32Array): Int32Array {
  const values = new Int32Array(keys.length);
  for (let at = 0; at < keys.length; at++) values[at] = table[keys[at]];
  return values;
}

/**
 * The fewest bytes that deserve a group under a holder of some depth. It rises rarely and in big
 * steps, so that two dumps of one program nearly always agree on it.
 */
function smallestGroup(heapBytes: number): (depth: number) => number {
  const scaled = 16 ** Math.floor(Math.log2(heapBytes / 2 ** 15) / 4);
  return (depth) => (scaled > 512 ? scaled : depth < 5 ? 0 : 512);
}

function markPathsTo(paths: PathIndex, objects: ArrayLike<number>): Uint8Array {
  const marked = new Uint8Array(paths.size);
  marked[EMPTY_PATH] = 1;
  for (let at = 0; at < objects.length; at++) {
    for (let path = paths.pathOf[objects[at]]; !marked[path]; path = paths.holderOf(path)) {
      marked[path] = 1;
    }
  }
  return marked;
}

function sum(values: ArrayLike<number>, paths: readonly number[]): number {
  let total = 0;
  for (let at = 0; at < paths.length; at++) total += values[paths[at]];
  return total;
}
