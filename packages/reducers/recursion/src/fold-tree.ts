import {
  CallTree,
  checkMemory,
  type Frame,
  type FrameKey,
  type NodeOptions,
  placeOf,
  type TreeNode,
  type WeightedStack,
} from "@profpipe/core";
import { type Call, createCalls, type JuliaMode } from "./calls.js";

/** A node of a {@link FoldedTree}. */
export interface FoldedNode extends TreeNode {
  /** The weight that ended here: Julia's Overhead. */
  readonly self: number;
  /** The weight that passed through: Julia's Count. Children may add up to more than it. */
  readonly total: number;
  /** The weight that ended here or below: Julia's `flat_count`. It is the one to draw widths by. */
  readonly flat: number;
  /** How often samples or allocations came back here, unweighted: Julia's `count_recur`. */
  readonly reentries: number;
  /** The most times that one stack entered this node, so 1 without recursion. */
  readonly recursionDepth: number;
}

export interface FoldOptions extends Pick<NodeOptions<FoldedNode>, "sort" | "prune"> {
  readonly mode: JuliaMode;
  readonly internal: boolean;
  readonly byAddress: boolean;
  readonly key: FrameKey;
  /** The labels that become levels at the top. */
  readonly labels: readonly string[];
  readonly weightOf: (entry: WeightedStack) => number;
  /** The number of allocations or samples that make up an entry. */
  readonly recordsOf: (entry: WeightedStack) => number;
}

/**
 * Walks the tree of calls once, with a cursor in the folded tree that a repeated call sends back.
 * All the stacks below a call take each step together, so depth costs nothing extra.
 */
export function foldTree(stacks: readonly WeightedStack[], options: FoldOptions): FoldedNode {
  const { internal, byAddress, key, labels } = options;
  const { stackOf, callOf } = createCalls(options.mode, byAddress);
  // Latest first, so that the lower number of two nodes has the later event.
  const entries = stacks.toSorted((a, b) => b.last - a.last);
  const withCalls = entries.map(({ stack, labels }) => ({ stack: stackOf(stack), labels }));
  const calls = new CallTree(withCalls, { frames: "frame", labels }, (frame) => frame.id);
  const weights = calls.weigh((entry) => options.weightOf(entries[entry]));
  const records = calls.totalWeights((entry) => options.recordsOf(entries[entry]));
  const { rows } = calls;
  const callAt = (node: number): Call => callOf(calls.frameOfRow(rows[node]) as Frame);

  // It starts with the same groups under the same numbers.
  const folded = new CallTree(
    entries.map(({ labels }) => ({ stack: null, labels })),
    { frames: key, labels },
  );
  const most = rows.reduce((sum, row, node) => sum + (row < 0 ? 1 : callAt(node).frames.length), 0);
  const [self, total, reentries] = [0, 0, 0].map(() => new Float64Array(most));
  const [visits, mostVisits, shownBy] = [0, 0, 0].map(() => new Int32Array(most));
  const shownFrames: Frame[] = [];

  /** Where each frame of the current stack went, and where in that each call first began. */
  const trail: number[] = [];
  const firsts = new Map<number, number>();

  function enter(node: number): void {
    if (rows[node] < 0) trail.push(node);
    else follow(callAt(node), node);
    self[trail[trail.length - 1]] += weights.self[node];
  }

  function follow({ frames, key, folds }: Call, node: number): void {
    const first = firsts.get(key);
    if (first === undefined && folds) firsts.set(key, trail.length);
    frames.forEach((frame, i) => {
      const isShown = internal || !frame.internal;
      let cursor = trail[first === undefined ? trail.length - 1 : first + i];
      if (first === undefined && isShown) cursor = folded.child(cursor, frame);
      trail.push(cursor);
      if (isShown) visit(cursor, frame, node);
      // Julia's CPU tree counts each jump, and its allocation tree each further visit.
      const reenters = byAddress
        ? first !== undefined && i === frames.length - 1
        : isShown && visits[cursor] > 1;
      if (reenters) reentries[cursor] += records[node];
    });
  }

  function visit(cursor: number, frame: Frame, node: number): void {
    mostVisits[cursor] = Math.max(mostVisits[cursor], ++visits[cursor]);
    if (visits[cursor] > 1) return;
    total[cursor] += weights.total[node];
    if (shownBy[cursor] !== 0 && shownBy[cursor] < node) return;
    shownBy[cursor] = node;
    shownFrames[cursor] = frame;
    checkMemory();
  }

  function leave(node: number): void {
    if (rows[node] < 0) return void trail.pop();
    const { frames, key } = callAt(node);
    for (let i = frames.length - 1; i >= 0; i--) {
      const cursor = trail.pop() as number;
      if (internal || !frames[i].internal) visits[cursor]--;
    }
    if (firsts.get(key) === trail.length) firsts.delete(key);
  }

  calls.walk(enter, leave);
  const flat = folded.accumulate(self.slice(0, folded.parents.length));
  return folded.toNodes({
    ...options,
    figuresOf: (node) => ({
      ...(shownBy[node] > 0 && placeOf(shownFrames[node], key)),
      self: self[node],
      total: shownBy[node] > 0 ? total[node] : flat[node],
      flat: flat[node],
      reentries: reentries[node],
      recursionDepth: mostVisits[node],
    }),
  });
}
