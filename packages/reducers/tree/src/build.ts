import {
  createRowIndex,
  type Frame,
  type FrameKey,
  type Labels,
  PairIndex,
  perFrame,
  type Place,
  placeOf,
  placeOfLabels,
  type Stack,
  type StackNode,
  type TreeNode,
  type Weighed,
} from "@profpipe/core";

export interface CallNode extends TreeNode {
  /** The weight of the paths that end here. */
  readonly self: number;
  readonly total: number;
}

const ROOT = 0;

/** The whole tree, unsorted. */
export function buildTree(
  weighed: Weighed,
  key: FrameKey,
  labelKeys: readonly string[],
  inverted: boolean,
): CallNode {
  const builder = new TreeBuilder(key, weighed.stackCount);
  for (const [labels, entries] of weighed.groups(labelKeys)) {
    const top = builder.group(labels, labelKeys);
    // Latest first: of frames that differ only in how they print, a node shows the last one met.
    for (const entry of entries.toSorted((a, b) => b.last - a.last)) {
      const node = inverted
        ? builder.invertedPath(top, entry.stack)
        : builder.path(top, entry.stack);
      builder.addSelf(node, weighed.weightOf(entry));
    }
  }
  return builder.finish();
}

/** A node under construction. Parents come before their children. */
interface Draft {
  readonly parent: number;
  readonly place: Place;
  self: number;
}

class TreeBuilder {
  readonly #drafts: Draft[] = [
    { parent: -1, place: { name: "(all)", file: "", line: 0 }, self: 0 },
  ];
  /** Numbers (parent, row) pairs. A pair's node is its number plus one, after the root. */
  readonly #children = new PairIndex();
  readonly #labelRows = new Map<string, number>();
  readonly #rowOf: (frame: Frame) => number;
  readonly #placeOf: (frame: Frame) => Place;
  /** The node of each stack, by its id; only nodes after the current group's own count. */
  readonly #nodes: Int32Array;

  constructor(key: FrameKey, stackCount: number) {
    this.#rowOf = createRowIndex(key);
    this.#placeOf = perFrame((frame) => placeOf(frame, key));
    this.#nodes = new Int32Array(stackCount);
  }

  /** The node that the stacks with these labels hang from. */
  group(labels: Labels, keys: readonly string[]): number {
    let node = ROOT;
    for (const key of keys) {
      const identity = JSON.stringify(labels[key] ?? null);
      if (!this.#labelRows.has(identity)) this.#labelRows.set(identity, this.#labelRows.size);
      const place = { ...placeOfLabels(labels, [key]), group: true };
      node = this.#child(node, -1 - (this.#labelRows.get(identity) ?? 0), place);
    }
    return node;
  }

  path(top: number, stack: Stack): number {
    const pending: StackNode[] = [];
    let known = stack;
    for (; known !== null && this.#nodes[known.id] <= top; known = known.parent)
      pending.push(known);
    let node = known === null ? top : this.#nodes[known.id];
    for (let i = pending.length - 1; i >= 0; i--) {
      node = this.#nodes[pending[i].id] = this.#frameChild(node, pending[i].frame);
    }
    return node;
  }

  invertedPath(top: number, stack: Stack): number {
    let node = top;
    for (let at = stack; at !== null; at = at.parent) node = this.#frameChild(node, at.frame);
    return node;
  }

  addSelf(node: number, weight: number): void {
    this.#drafts[node].self += weight;
  }

  finish(): CallNode {
    const drafts = this.#drafts;
    const nodes = drafts.map(({ place, self }) => ({
      ...place,
      self,
      total: self,
      children: [] as CallNode[],
    }));
    for (let i = nodes.length - 1; i > ROOT; i--) nodes[drafts[i].parent].total += nodes[i].total;
    for (let i = ROOT + 1; i < nodes.length; i++) nodes[drafts[i].parent].children.push(nodes[i]);
    return nodes[ROOT];
  }

  #frameChild(parent: number, frame: Frame): number {
    return this.#child(parent, this.#rowOf(frame), this.#placeOf(frame));
  }

  #child(parent: number, row: number, place: Place): number {
    const node = this.#children.intern(parent, row) + 1;
    if (node === this.#drafts.length) this.#drafts.push({ parent, place, self: 0 });
    return node;
  }
}
