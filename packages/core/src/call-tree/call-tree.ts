import type { Labels } from "../events/labels.js";
import { type Grouping, placeOf, placeOfLabels } from "../reports/places.js";
import type { Place, WeightedStack } from "../reports/report.js";
import { EMPTY_STACK, PrefixTree } from "../stacks/prefix-tree.js";
import { prefixesOf } from "../stacks/prefixes.js";
import type { Frame } from "../stacks/stack.js";
import { cached } from "../util/cached.js";
import { Column } from "../util/column.js";
import { type Sparse, SparseSum } from "../util/sparse.js";
import { InvertedTree } from "./inverted.js";
import { Rows } from "./rows.js";
import { type FrameRun, WeightTree, type Weights } from "./weight-tree.js";

type Entry = Pick<WeightedStack, "stack" | "labels">;

/**
 * Stacks merged into a tree: the root, a level for each label in the grouping and, if it names
 * frames, those. A parent's number is below its children's. A node costs a few numbers, not an
 * object.
 *
 * @example
 * ```ts
 * const calls = new CallTree(stacks.entries, groupingOf("function"));
 * const { self, total } = calls.weighRows((entry) => stacks.entries[entry].values[0]);
 * ```
 */
export class CallTree extends WeightTree {
  readonly ends: Int32Array;
  readonly #grouping: Grouping;
  /** Keyed by row. The root and the groups come first, and have negative keys. */
  readonly #nodes: PrefixTree;
  readonly #rows: Rows;
  readonly #groups: { readonly place: Place; readonly labels: Labels; row?: number }[] = [];
  /** By node, where its frame prints otherwise than the first of its row. Usually empty. */
  readonly #variants: (Frame | undefined)[] = [];
  #isOutermost: Uint8Array | undefined;

  /**
   * @param entries - Their stacks are of one table. Of frames that differ only in how they print,
   *   a node shows that of the first entry.
   * @param keyOf - Numbers the frames that make one row, in place of the grouping's key.
   */
  constructor(entries: readonly Entry[], grouping: Grouping, keyOf?: (frame: Frame) => number) {
    super();
    const prefixCount = grouping.frames
      ? entries.reduce((most, { stack }) => Math.max(most, (stack?.id ?? -1) + 1), 0)
      : 0;
    this.ends = new Int32Array(entries.length);
    this.#grouping = grouping;
    this.#nodes = new PrefixTree(prefixCount + 1);
    this.#rows = new Rows(grouping, keyOf);
    this.#addStacks(entries, prefixCount);
  }

  get parents(): Int32Array {
    return this.#nodes.parents.view();
  }

  /** Each node's row in a flat table, from 0. It is negative for the root and for groups. */
  get rows(): Int32Array {
    return this.#nodes.keys.view();
  }

  /** Rows are numbered as they are met, group by group and innermost frame first. */
  get rowCount(): number {
    return this.#rows.count;
  }

  /** The first frame that fell into a row. The row of a group's empty stacks has none. */
  frameOfRow(row: number): Frame | undefined {
    return this.#rows.frameOf(row);
  }

  placeOfRow(row: number): Place {
    return this.#rows.placeOf(row, this.#groups[this.#rows.groupOf(row)].labels);
  }

  /** The node for `frame` called from `parent`, which is added if it is new. */
  child(parent: number, frame: Frame): number {
    const row = this.#nodes.keys.data[parent];
    const group = row < 0 ? parent : this.#rows.groupOf(row);
    return this.#nodes.child(parent, this.#rows.of(group, frame));
  }

  accumulate(weights: Float64Array): Float64Array {
    const { parents } = this;
    for (let node = parents.length - 1; node > 0; node--) weights[parents[node]] += weights[node];
    return weights;
  }

  /** The number of frames down to each node. */
  depths(): Int32Array {
    const { parents } = this;
    const depths = new Int32Array(parents.length);
    for (let node = this.#groups.length; node < depths.length; node++) {
      depths[node] = depths[parents[node]] + 1;
    }
    return depths;
  }

  /** The self weight of each row, given that of each entry by its index. */
  rowSelves(weightOf: (entry: number) => number): Float64Array {
    const self = new Float64Array(this.rowCount);
    for (let entry = 0; entry < this.ends.length; entry++)
      self[this.rowOfEntry(entry)] += weightOf(entry);
    return self;
  }

  rowOfEntry(entry: number): number {
    const row = this.#nodes.keys.data[this.ends[entry]];
    return row >= 0 ? row : (this.#groups[this.ends[entry]].row as number);
  }

  /** Gives a function for the totals of the rows that a few entries have. */
  sparseRowTotals(): (entries: Sparse) => Sparse {
    const { rows, ends } = this;
    const [isOutermost, totalsOf] = [this.#outermost(), this.sparseTotals()];
    const sum = new SparseSum(this.rowCount);
    return (entries) => {
      const { indices, values } = totalsOf(entries);
      indices.forEach((node, i) => isOutermost[node] && sum.add(rows[node], values[i]));
      entries.indices.forEach((entry, i) => {
        if (rows[ends[entry]] < 0) sum.add(this.rowOfEntry(entry), entries.values[i]);
      });
      return sum.take();
    };
  }

  /** The weights of the rows. A total counts an entry once, however often it has the row. */
  weighRows(weightOf: (entry: number) => number): Weights {
    const { rows } = this;
    const self = this.rowSelves(weightOf);
    const total = new Float64Array(this.rowCount);
    for (const { row } of this.#groups) if (row !== undefined) total[row] = self[row];

    const isOutermost = this.#outermost();
    const totals = this.totalWeights(weightOf);
    for (let node = 1; node < rows.length; node++)
      if (isOutermost[node]) total[rows[node]] += totals[node];
    return { self, total };
  }

  /** The tree with the innermost frames at the top, each with its callers below it. */
  inverted(): WeightTree {
    const { parents, rows, ends } = this;
    return new InvertedTree({
      parents,
      rows,
      ends,
      depths: this.depths(),
      groupOf: (node) => (rows[node] < 0 ? node : this.#rows.groupOf(rows[node])),
      placeOf: (node) => this.runOf(node).place,
    });
  }

  protected runOf(node: number): FrameRun {
    if (node < this.#groups.length) return this.#groups[node];
    const frame = this.#variants.at(node) ?? this.#rows.frameOf(this.#nodes.keys.data[node]);
    return { place: placeOf(frame as Frame, this.#grouping.frames ?? "function") };
  }

  /** Adds the root and the groups. Gives the entries of each innermost group, by their index. */
  #addGroups(entries: readonly Entry[]): Map<number, number[]> {
    const groups = this.#groups;
    const valueIds = new Map<Labels[string], number>();
    groups[this.#nodes.child(EMPTY_STACK, -1)] = {
      place: { name: "(all)", file: "", line: 0 },
      labels: {},
    };
    const groupOf = (labels: Labels): number =>
      this.#grouping.labels.reduce((parent, key) => {
        const node = this.#nodes.child(parent, ~cached(valueIds, labels[key], () => valueIds.size));
        groups[node] ??= {
          place: { ...placeOfLabels(labels, [key]), group: true } as Place,
          labels,
        };
        return node;
      }, 0);

    const members = new Map<number, number[]>();
    const byLabels = new Map<Labels, number[]>();
    const membersWith = (labels: Labels): number[] => cached(members, groupOf(labels), () => []);
    entries.forEach(({ labels }, entry) => cached(byLabels, labels, membersWith).push(entry));
    return members;
  }

  #addStacks(entries: readonly Entry[], prefixCount: number): void {
    const [nodes, rows] = [this.#nodes, this.#rows];
    const table = entries.find(({ stack }) => stack !== null)?.stack?.frame.table;
    const prefixes = table && this.#grouping.frames && prefixesOf(table);
    // By the id of a stack and of a frame. Each holds a number plus one, which counts only if the
    // current group made it.
    const nodeOfPrefix = new Int32Array(prefixCount);
    const rowOfFrame = new Column(Int32Array);
    const isVariant = new Column(Uint8Array);
    const pending = new Column(Int32Array);

    for (const [group, members] of this.#addGroups(entries)) {
      const [firstNode, firstRow] = [nodes.keys.length, rows.count];
      for (const entry of members) {
        const { stack } = entries[entry];
        if (stack === null || !prefixes) {
          this.#groups[group].row ??= rows.of(group, undefined);
          this.ends[entry] = group;
          continue;
        }
        let id = prefixes.idOf(stack);
        rowOfFrame.extend(prefixes.frames.length);
        isVariant.extend(prefixes.frames.length);
        for (
          pending.length = 0;
          id !== EMPTY_STACK && nodeOfPrefix[id] <= firstNode;
          id = prefixes.parentOf(id)
        ) {
          pending.push(id);
          const frame = prefixes.frameIdOf(id);
          if (rowOfFrame.data[frame] > firstRow) continue;
          const row = rows.of(group, prefixes.frames[frame]);
          rowOfFrame.data[frame] = row + 1;
          isVariant.data[frame] = Number(rows.isVariant(row, prefixes.frames[frame]));
        }
        let node = id === EMPTY_STACK ? group : nodeOfPrefix[id] - 1;
        for (let i = pending.length - 1; i >= 0; i--) {
          const frame = prefixes.frameIdOf(pending.data[i]);
          const size = nodes.keys.length;
          node = nodes.child(node, rowOfFrame.data[frame] - 1);
          nodeOfPrefix[pending.data[i]] = node + 1;
          if (isVariant.data[frame] && node === size) this.#showAs(node, prefixes.frames[frame]);
        }
        this.ends[entry] = node;
      }
    }
  }

  #showAs(node: number, frame: Frame): void {
    while (this.#variants.length < node) this.#variants.push(undefined);
    this.#variants.push(frame);
  }

  /** 1 for each node that has no caller of its own row. */
  #outermost(): Uint8Array {
    const { rows } = this;
    if (this.#isOutermost?.length === rows.length) return this.#isOutermost;
    const isOutermost = new Uint8Array(rows.length);
    const onPath = new Int32Array(this.rowCount);
    this.walk(
      (node) => void (rows[node] >= 0 && onPath[rows[node]]++ === 0 && (isOutermost[node] = 1)),
      (node) => void (rows[node] >= 0 && onPath[rows[node]]--),
    );
    return (this.#isOutermost = isOutermost);
  }
}
