import { Column, type Heap, PairIndex } from "@profpipe/core";
import { type Forest, ROOT } from "./graph/forest.js";
import type { PathGroup, PathGroups } from "./paths/groups.js";

/** A node of the dominator tree after like siblings and chains have been merged. */
export interface Owner {
  readonly index: number;
  readonly parent: Owner | undefined;
  readonly group: PathGroup;
  /** How many of the group's objects are here. The others have other dominators. */
  count: number;
  /** One of them. */
  readonly example: number;
  /** Their shallow size. */
  self: number;
  /** That, and the size of what they retain in groups too small to stand alone. */
  bytes: number;
}

export interface Owners {
  /** Parents first, beginning with one that stands for all the roots. */
  readonly all: readonly Owner[];
  /** By object: its owner's index, or -1 if it is unreachable. */
  readonly ownerOf: Int32Array;
}

/** Merges the objects of a path group whose dominators were merged too. */
export function findOwners(heap: Heap, dominators: Forest, groups: PathGroups): Owners {
  const all: Owner[] = [];
  const moves = new PairIndex();
  const destination = new Column(Int32Array);

  function add(parent: Owner | undefined, group: PathGroup, example: number): Owner {
    const owner = { index: all.length, parent, group, count: 0, example, self: 0, bytes: 0 };
    all.push(owner);
    return owner;
  }

  function enter(above: number, group: number, object: number): number {
    const move = moves.intern(above, group);
    if (move === destination.length) {
      let again: Owner | undefined = all[above];
      while (again && again.group.index !== group) again = again.parent;
      destination.push((again ?? add(all[above], groups.all[group], object)).index);
    }
    return destination.data[move];
  }

  add(undefined, groups.all[0], -1);
  const { order, parent } = dominators;
  const { groupOf } = groups;
  const ownerOf = new Int32Array(heap.count).fill(-1);
  for (let at = 0; at < order.length; at++) {
    const object = order[at];
    const above = parent[object] === ROOT ? 0 : ownerOf[parent[object]];
    ownerOf[object] = groupOf[object] < 0 ? above : enter(above, groupOf[object], object);
  }
  addUp(heap, groups, { all, ownerOf });
  return { all, ownerOf };
}

function addUp({ bytes }: Heap, { groupOf }: PathGroups, { all, ownerOf }: Owners): void {
  for (let object = 0; object < bytes.length; object++) {
    if (ownerOf[object] < 0) continue;
    const owner = all[ownerOf[object]];
    owner.bytes += bytes[object];
    if (groupOf[object] < 0) continue;
    owner.count++;
    owner.self += bytes[object];
  }
}

/** True when the path to an owner's objects leads through something that does not dominate them. */
export function isShared({ parent, group }: Owner): boolean {
  return parent !== undefined && group.holder !== parent.group;
}
