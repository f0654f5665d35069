import { keepRule, type PruneOptions } from "../reports/prune.js";
import type { Place, TreeNode } from "../reports/report.js";
import { comparisonOf, type SortOptions } from "../reports/sort.js";
import { checkMemory } from "../util/check-memory.js";
import { type Sparse, SparseSum } from "../util/sparse.js";

/** A figure for each node of a tree, or for each row of a table. */
export interface Weights {
  readonly self: Float64Array;
  readonly total: Float64Array;
}

/** How {@link WeightTree.toNodes} describes, orders and prunes nodes. */
export interface NodeOptions<Figures extends object> {
  /**
   * The figures to show beside a node's place. Where a node stands for a run of frames, each has
   * its total, but only the last has its self weight.
   */
  readonly figuresOf: (node: number, hasSelf: boolean) => Figures;
  readonly sort: SortOptions;
  readonly prune: PruneOptions;
  /** False for a subtree that is of no interest, and so does not count as omitted. */
  readonly includes?: (node: number) => boolean;
  /** Makes each node's `children`, and its `omitted`, only when they are first read. */
  readonly lazy?: boolean;
}

/** A node's frames: the first, and the way to the others if it has any. */
export interface FrameRun {
  readonly place: Place;
  readonly next?: () => FrameRun;
}

/** One frame of a node, as an object whose children are still to come. */
interface Branch {
  readonly node: number;
  readonly next: FrameRun["next"];
  /** The number of frames down to it. */
  readonly depth: number;
  readonly shown: { name: string; group?: boolean; children: TreeNode[]; omitted?: number };
}

/** A tree in typed columns, and the node at which each entry ends. Node 0 is the root. */
export abstract class WeightTree {
  /** The root's is -1. */
  abstract readonly parents: Int32Array;
  abstract readonly ends: Int32Array;
  #links: { firstChildren: Int32Array; nextSiblings: Int32Array } | undefined;

  /** The weights of the nodes, given that of each entry by its index. */
  weigh(weightOf: (entry: number) => number): Weights {
    const self = this.selfWeights(weightOf);
    return { self, total: this.accumulate(self.slice()) };
  }

  selfWeights(weightOf: (entry: number) => number): Float64Array {
    const { ends } = this;
    const self = new Float64Array(this.parents.length);
    for (let entry = 0; entry < ends.length; entry++) self[ends[entry]] += weightOf(entry);
    return self;
  }

  /** The totals alone, in half the memory of {@link WeightTree.weigh}. */
  totalWeights(weightOf: (entry: number) => number): Float64Array {
    return this.accumulate(this.selfWeights(weightOf));
  }

  /** Gives a function like `totalWeights` for a few entries, whose time follows the nodes above those. */
  sparseTotals(): (entries: Sparse) => Sparse {
    const { parents, ends } = this;
    const totals = new SparseSum(parents.length);
    return ({ indices, values }) => {
      // Each way up stops where it meets an earlier one, so the later ways are added up first.
      const ways = indices.map((entry, i) => {
        let [node, length] = [ends[entry], 0];
        for (; node >= 0 && !totals.has(node); node = parents[node], length++) totals.add(node, 0);
        totals.add(ends[entry], values[i]);
        return length;
      });
      for (let i = ways.length - 1; i >= 0; i--) {
        let node = ends[indices[i]];
        for (let left = ways[i]; left > 0 && node > 0; left--, node = parents[node])
          totals.add(parents[node], totals.get(node));
      }
      return totals.take();
    };
  }

  /** Turns self weights into totals, in place. */
  abstract accumulate(weights: Float64Array): Float64Array;

  childrenOf(node: number): number[] {
    const { firstChildren, nextSiblings } = this.#linked();
    const children: number[] = [];
    for (let child = firstChildren[node]; child > 0; child = nextSiblings[child])
      children.push(child);
    return children;
  }

  /** Visits every node depth first: `enter` before its descendants, and `leave` after them. */
  walk(enter: (node: number) => void, leave?: (node: number) => void): void {
    const { firstChildren, nextSiblings } = this.#linked();
    const { parents } = this;
    for (let node = 0; ;) {
      enter(node);
      if (firstChildren[node] > 0) {
        node = firstChildren[node];
        continue;
      }
      for (; leave?.(node), nextSiblings[node] === 0; node = parents[node]) if (node === 0) return;
      node = nextSiblings[node];
    }
  }

  /** The root of a report's tree. Nothing below a pruned node ever becomes an object. */
  toNodes<Figures extends object>(options: NodeOptions<Figures>): TreeNode & Figures {
    const { figuresOf, prune, includes = () => true } = options;
    const compare = comparisonOf(options.sort);
    const branchOf = (node: number, { place, next }: FrameRun, above: number): Branch => {
      checkMemory();
      // A third of the time of a spread.
      const shown: Branch["shown"] = Object.assign({}, place, figuresOf(node, !next), {
        children: [],
      });
      return { node, next, depth: above + Number(node > 0 && !shown.group), shown };
    };
    const expand = ({ node, next, depth, shown }: Branch): Branch[] => {
      const children = next
        ? [branchOf(node, next(), depth)]
        : this.childrenOf(node)
            .filter(includes)
            .map((child) => branchOf(child, this.runOf(child), depth));
      const keeps = keepRule(prune, { node: shown, depth });
      const kept = children
        .filter((child) => keeps(child.shown))
        .sort((a, b) => compare(a.shown, b.shown))
        .slice(0, prune.limit);
      if (kept.length < children.length) shown.omitted = children.length - kept.length;
      return kept;
    };
    const onDemand = (branch: Branch): TreeNode => {
      let children: TreeNode[] | undefined;
      const get = (): TreeNode[] => (children ??= expand(branch).map(onDemand));
      return Object.defineProperty(branch.shown, "children", { get });
    };

    const root = branchOf(0, this.runOf(0), 0);
    if (options.lazy) return onDemand(root) as TreeNode & Figures;
    const pending = [root];
    for (let branch = pending.pop(); branch; branch = pending.pop()) {
      const kept = expand(branch);
      branch.shown.children = kept.map((child) => child.shown);
      for (const child of kept) pending.push(child);
    }
    return root.shown as TreeNode & Figures;
  }

  protected abstract runOf(node: number): FrameRun;

  /** Made on first use, and again if the tree has grown since. Children are in ascending order. */
  #linked(): { firstChildren: Int32Array; nextSiblings: Int32Array } {
    const { parents } = this;
    if (this.#links?.firstChildren.length === parents.length) return this.#links;
    const firstChildren = new Int32Array(parents.length);
    const nextSiblings = new Int32Array(parents.length);
    for (let node = parents.length - 1; node > 0; node--) {
      nextSiblings[node] = firstChildren[parents[node]];
      firstChildren[parents[node]] = node;
    }
    return (this.#links = { firstChildren, nextSiblings });
  }
}
