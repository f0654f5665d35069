import type { Heap } from "@profpipe/core";
import { EMPTY_PATH, type PathIndex } from "./path-index.js";

/** Paths as a tree, with what lies at the end of each. */
export interface PathTree extends PathWeights {
  readonly paths: PathIndex;
}

/** Every array is by path. */
export interface PathWeights {
  readonly count: Uint32Array;
  readonly bytes: Float64Array;
  /** These two include the paths that continue it. */
  readonly totalCount: Uint32Array;
  readonly totalBytes: Float64Array;
  /** 0 for none. */
  readonly firstChild: Int32Array;
  readonly nextSibling: Int32Array;
  /** Equal for paths that continue with the same steps, as records of one kind do. */
  readonly layout: Int32Array;
}

/**
 * Adds up the reachable objects by their path in a complete index. With `selected`, only those that
 * it marks have weight; `count` still has them all, since it tells one holder from many.
 */
export function weighPaths(heap: Heap, paths: PathIndex, selected?: Uint8Array): PathWeights {
  const { pathOf, size } = paths;
  const count = new Uint32Array(size);
  const totalCount = new Uint32Array(size);
  const bytes = new Float64Array(size);
  for (let object = 0; object < heap.count; object++) {
    const path = pathOf[object];
    if (path === EMPTY_PATH) continue;
    count[path]++;
    if (selected?.[object] === 0) continue;
    totalCount[path]++;
    bytes[path] += heap.bytes[object];
  }

  const totalBytes = bytes.slice();
  const firstChild = new Int32Array(size);
  const nextSibling = new Int32Array(size);
  const layout = new Int32Array(size);
  for (let path = size - 1; path > 0; path--) {
    const holder = paths.holderOf(path);
    totalCount[holder] += totalCount[path];
    totalBytes[holder] += totalBytes[path];
    nextSibling[path] = firstChild[holder];
    firstChild[holder] = path;
    const stirred = Math.imul(paths.stepOf(path) + 1, 0x9e3779b1);
    layout[holder] += Math.imul(stirred ^ (stirred >>> 15), 0x85ebca6b);
  }
  return { count, bytes, totalCount, totalBytes, firstChild, nextSibling, layout };
}
