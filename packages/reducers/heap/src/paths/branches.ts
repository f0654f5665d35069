import { EdgeKind } from "@profpipe/core";
import { createKeyFinder } from "./key-finder.js";
import type { PathIndex } from "./path-index.js";
import type { PathTree } from "./path-tree.js";

/** Like paths, by their last step; see {@link partition}. */
type Branches = readonly (readonly [key: number, members: readonly number[]])[];

const branchings = new WeakMap<
  PathTree,
  { findKeys: ReturnType<typeof createKeyFinder>; byGroup: Map<number, Branches> }
>();

/**
 * The paths that continue a group's, like ones together. A path is in the same group whatever is
 * asked, so the answer is kept for the next question, under the group's first path.
 */
export function branchesOf(tree: PathTree, members: readonly number[], objects: number): Branches {
  let known = branchings.get(tree);
  if (!known)
    branchings.set(tree, (known = { findKeys: createKeyFinder(tree), byGroup: new Map() }));
  let branches = known.byGroup.get(members[0]);
  if (!branches) {
    const children = childrenOf(tree, members);
    branches = [...partition(tree.paths, children, known.findKeys(children, objects))];
    known.byGroup.set(members[0], branches);
  }
  return branches;
}

function childrenOf(tree: PathTree, holders: readonly number[]): number[] {
  const children: number[] = [];
  for (const holder of holders) {
    for (let path = tree.firstChild[holder]; path !== 0; path = tree.nextSibling[path]) {
      children.push(path);
    }
  }
  return children;
}

/** Paths by their last step. Elements and keys go by its target alone, as a negative number. */
function partition(
  paths: PathIndex,
  children: readonly number[],
  isKey: (step: number) => boolean,
): Map<number, number[]> {
  const { steps } = paths;
  const parts = new Map<number, number[]>();
  for (const path of children) {
    const step = paths.stepOf(path);
    const isNameless = steps.kind(step) === EdgeKind.element || isKey(step);
    const key = isNameless ? -1 - steps.target(step) : step;
    const part = parts.get(key);
    if (part) part.push(path);
    else parts.set(key, [path]);
  }
  return parts;
}
