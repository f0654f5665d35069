import type { Heap } from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { groupPaths, type PathGroup, type PathGroups } from "../paths/groups.js";
import { weighPaths } from "../paths/path-tree.js";
import type { Selection } from "../selection.js";

/** A dump with its paths grouped. */
export interface Survey {
  readonly heap: Heap;
  readonly groups: PathGroups;
}

/** What is kept of a dump. */
export interface Outline {
  readonly groups: readonly PathGroup[];
  /** By group: the id of its object, if it has only one. */
  readonly ids: readonly (string | undefined)[];
}

export function survey({ heap, marks }: Selection): Survey {
  return { heap, groups: groupPaths(weighPaths(heap, Analysis.of(heap).paths, marks)) };
}

export function outlineOf({ heap, groups: { all, groupOf } }: Survey): Outline {
  const ids = new Array<string | undefined>(all.length);
  for (let object = 0; object < groupOf.length; object++) {
    const group = groupOf[object];
    if (group >= 0 && all[group].count === 1) ids[group] = heap.id(object);
  }
  return { groups: all, ids };
}
