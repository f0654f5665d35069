import type { Heap, Origin } from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { type DumpFacts, factsOfDump } from "../dump-facts.js";
import { ROOT } from "../graph/forest.js";
import { groupPaths, type PathGroup, type PathGroups } from "../paths/groups.js";
import { weighPaths } from "../paths/path-tree.js";
import type { Selection } from "../selection.js";

/** A dump with its paths grouped. */
export interface Survey {
  readonly heap: Heap;
  readonly origin: Origin | undefined;
  readonly groups: PathGroups;
  /** There are none of a dump whose objects were all filtered out. */
  readonly facts: DumpFacts | undefined;
}

/** What is kept of a dump. */
export interface Outline {
  readonly groups: readonly PathGroup[];
  /** By group: the id of its object, if it has only one. */
  readonly ids: readonly (string | undefined)[];
  /** The bytes that roots reach, whatever was filtered. */
  readonly reachable: number;
  readonly facts: DumpFacts | undefined;
}

export function survey({ heap, marks, origin }: Selection): Survey {
  const { paths } = Analysis.of(heap);
  const groups = groupPaths({ ...weighPaths(heap, paths, marks), paths });
  return { heap, origin, groups, facts: origin && factsOfDump(origin) };
}

/** By object: its group or, if it is too small for one, that of its nearest holder. */
export function nearestGroups({ heap, groups }: Survey): Int32Array {
  const { order, parent } = Analysis.of(heap).shortest;
  const groupOf = groups.groupOf.slice();
  for (let at = 0; at < order.length; at++) {
    const object = order[at];
    if (groupOf[object] < 0)
      groupOf[object] = parent[object] === ROOT ? 0 : groupOf[parent[object]];
  }
  return groupOf;
}

function reachableBytes(heap: Heap): number {
  return Analysis.of(heap).shortest.order.reduce((sum, object) => sum + heap.bytes[object], 0);
}

export function outlineOf({ heap, groups: { all, groupOf }, facts }: Survey): Outline {
  const ids = new Array<string | undefined>(all.length);
  for (let object = 0; object < groupOf.length; object++) {
    const group = groupOf[object];
    if (group >= 0 && all[group].count === 1) ids[group] = heap.id(object);
  }
  return { groups: all, ids, reachable: reachableBytes(heap), facts };
}
