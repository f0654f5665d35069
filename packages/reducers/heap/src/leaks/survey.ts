import type { Heap } from "@profpipe/core";
import { groupPaths, type PathGroup, type PathGroups } from "../paths/groups.js";
import { PathIndex } from "../paths/path-index.js";
import type { Selection } from "../selection.js";

/** A dump with its paths grouped. */
export interface Survey {
  readonly heap: Heap;
  readonly paths: PathIndex;
  readonly groups: PathGroups;
}

/** What is kept of a dump. */
export interface Outline {
  readonly groups: readonly PathGroup[];
  /** By group: the id of its object, if it has only one. */
  readonly ids: readonly (string | undefined)[];
}

export function survey({ heap, marks }: Selection): Survey {
  const paths = new PathIndex(heap);
  return { heap, paths, groups: groupPaths(heap, paths, { selected: marks }) };
}

export function outlineOf({ heap, groups: { all, groupOf } }: Survey): Outline {
  const ids = new Array<string | undefined>(all.length);
  for (let object = 0; object < groupOf.length; object++) {
    const group = groupOf[object];
    if (group >= 0 && all[group].count === 1) ids[group] = heap.id(object);
  }
  return { groups: all, ids };
}
