import type { Heap } from "@profpipe/core";
import { remembered } from "@profpipe/core/internal";
import { findDominators } from "./graph/dominators.js";
import { type Forest, UNREACHABLE } from "./graph/forest.js";
import { findHolders, type Holders } from "./graph/holders.js";
import {
  type Amounts,
  findAmounts,
  findPreorder,
  findRetention,
  type Preorder,
  type Retention,
} from "./graph/retention.js";
import { findShortestPaths, type ShortestPaths } from "./graph/shortest-paths.js";
import { IdIndex } from "./ids.js";
import { findOwners, linkOwners, type Owners } from "./owners.js";
import { groupPaths } from "./paths/groups.js";
import { PathIndex } from "./paths/path-index.js";
import { type PathTree, type PathWeights, weighPaths } from "./paths/path-tree.js";

const BY_NAMES = { usesNames: true };
const analyses = new WeakMap<Heap, Analysis>();

/**
 * What follows from a heap alone, whatever was filtered or asked. Each part is computed on first
 * use and lives as long as the heap. Every report shares it, so none may write to it.
 */
export class Analysis {
  readonly heap: Heap;
  #dominators: Forest | undefined;
  #retention: Retention | undefined;
  #amounts: Amounts | undefined;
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
    return (this.#dominators ??= this.#part("dominators", () => findDominators(this.heap)));
  }

  get retention(): Retention {
    return (this.#retention ??= this.#part("retention", () =>
      findRetention(this.heap, this.dominators),
    ));
  }

  get amounts(): Amounts {
    return (this.#amounts ??= this.#part("amounts", () => findAmounts(this.heap, this.dominators)));
  }

  get preorder(): Preorder {
    return (this.#preorder ??= this.#part("preorder", () =>
      findPreorder(this.dominators, this.retention),
    ));
  }

  get shortest(): ShortestPaths {
    return (this.#shortest ??= this.#part("shortest", () => findShortestPaths(this.heap)));
  }

  get holders(): Holders {
    return (this.#holders ??= this.#part("holders", () => findHolders(this.heap, this.shortest)));
  }

  /** The path to every object. */
  get paths(): PathIndex {
    if (this.#paths) return this.#paths;
    const { heap, shortest } = this;
    const numbers = this.#part(
      "paths",
      () => (this.#paths = new PathIndex(heap, shortest)).complete(),
      BY_NAMES,
    );
    return (this.#paths ??= new PathIndex(heap, shortest, numbers));
  }

  get pathTree(): PathTree {
    const { heap, paths } = this;
    const weigh = (): PathWeights => weighPaths(heap, paths);
    return (this.#pathTree ??= { ...this.#part("weights", weigh, BY_NAMES), paths });
  }

  get owners(): Owners {
    if (this.#owners) return this.#owners;
    const groups = groupPaths(this.pathTree);
    const numbers = this.#part(
      "owners",
      () => findOwners(this.heap, this.dominators, groups),
      BY_NAMES,
    );
    return (this.#owners = linkOwners(numbers, groups));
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

  #part<T extends object>(name: string, compute: () => T, more?: typeof BY_NAMES): T {
    return remembered(this.heap, { name, code: import.meta.url, compute, ...more });
  }
}
