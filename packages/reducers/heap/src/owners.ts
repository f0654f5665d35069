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

/** Owners as plain data, with the indices of their parents and groups. The first has the parent -1. */
export interface OwnerNumbers extends Pick<Owners, "ownerOf"> {
  readonly all: readonly Unlinked[];
}

type Unlinked = Omit<Owner, "parent" | "group"> & Record<"parent" | "group", number>;

export function linkOwners({ all, ownerOf }: OwnerNumbers, groups: PathGroups): Owners {
  const linked: Owner[] = [];
  for (const { index, parent, group, count, example, self, bytes } of all) {
    const links = { parent: linked[parent], group: groups.all[group] };
    linked.push(Object.assign(links, { index, count, example, self, bytes }));
  }
  return { all: linked, ownerOf };
}

/** Merges the objects of a path group whose dominators were merged too. */
export function findOwners(heap: Heap, dominators: Forest, groups: PathGroups): OwnerNumbers {
  const all: Unlinked[] = [];
  const moves = new PairIndex();
  const destination = new Column(Int32Array);

  function add(parent: number, group: number, example: number): number {
    return all.push({ index: all.length, parent, group, count: 0, example, self: 0, bytes: 0 }) - 1;
  }

  function enter(above: number, group: number, object: number): number {
    const move = moves.intern(above, group);
    if (move === destination.length) {
      let again = above;
      while (again >= 0 && all[again].group !== group) again = all[again].parent;
      destination.push(again >= 0 ? again : add(above, group, object));
    }
    return destination.data[move];
  }

  add(-1, 0, -1);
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

function addUp({ bytes }: Heap, { groupOf }: PathGroups, { all, ownerOf }: OwnerNumbers): void {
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
