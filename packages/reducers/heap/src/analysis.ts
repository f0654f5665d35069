import type { Heap } from "@profpipe/core";
import { findDominators } from "./graph/dominators.js";
import { type Forest, UNREACHABLE } from "./graph/forest.js";
import { findHolders, type Holders } from "./graph/holders.js";
import { findPreorder, findRetention, type Preorder, type Retention } from "./graph/retention.js";
import { findShortestPaths, type ShortestPaths } from "./graph/shortest-paths.js";
import { IdIndex } from "./ids.js";
import { findOwners, type Owners } from "./owners.js";
import { groupPaths } from "./paths/groups.js";
import { PathIndex } from "./paths/path-index.js";
import { type PathTree, weighPaths } from "./paths/path-tree.js";

const analyses = new WeakMap<Heap, Analysis>();

/**
 * What follows from a heap alone, whatever was filtered or asked. Each part is computed on first
 * use and lives as long as the heap. Every report shares it, so none may write to it.
 */
export class Analysis {
  readonly heap: Heap;
  #dominators: Forest | undefined;
  #retention: Retention | undefined;
  #preorder: Preorder | undefined;
  #shortest: ShortestPaths | undefined;
  #holders: Holders | undefined;
  #pathsOnDemand: PathIndex | undefined;
  #paths: PathIndex | undefined;
  #pathTree: PathTree | undefined;
  #owners: Owners | undefined;
  #ids: IdIndex | undefined;

  static of(heap: Heap): Analysis {
    let analysis = analyses.get(heap);
    if (!analysis) analyses.set(heap, (analysis = new Analysis(heap)));
    return analysis;
  }

  private constructor(heap: Heap) {
    this.heap = heap;
  }

  get dominators(): Forest {
    return (this.#dominators ??= findDominators(this.heap));
  }

  get retention(): Retention {
    return (this.#retention ??= findRetention(this.heap, this.dominators));
  }

  get preorder(): Preorder {
    return (this.#preorder ??= findPreorder(this.dominators, this.retention));
  }

  get shortest(): ShortestPaths {
    return (this.#shortest ??= findShortestPaths(this.heap));
  }

  get holders(): Holders {
    return (this.#holders ??= findHolders(this.heap, this.shortest));
  }

  /** The path to every object. */
  get paths(): PathIndex {
    return (this.#paths ??= new PathIndex(this.heap, this.shortest).complete());
  }

  get pathTree(): PathTree {
    return (this.#pathTree ??= weighPaths(this.heap, this.paths));
  }

  get owners(): Owners {
    return (this.#owners ??= findOwners(this.heap, this.dominators, groupPaths(this.pathTree)));
  }

  get ids(): IdIndex {
    return (this.#ids ??= new IdIndex(this.heap));
  }

  /** The path to an object, as people read it. */
  pathText(object: number): string {
    if (this.shortest.parent[object] === UNREACHABLE) return "(unreachable)";
    // Numbers of paths decide ties. Those given on demand depend on what was asked before, so
    // they are kept apart from `paths`.
    const paths = this.#paths ?? (this.#pathsOnDemand ??= new PathIndex(this.heap, this.shortest));
    return paths.text(paths.pathTo(object));
  }
}
