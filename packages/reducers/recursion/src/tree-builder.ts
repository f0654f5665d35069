import {
  createRowIndex,
  type Frame,
  type FrameKey,
  framesOf,
  type Labels,
  PairIndex,
  type Place,
  placeOf,
  placeOfLabels,
  type TreeNode,
  type WeightedStack,
} from "@profpipe/core";
import {
  createRepeatFinder,
  endsCall,
  FRESH,
  type FindRepeats,
  type JuliaMode,
} from "./repeats.js";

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

export interface BuilderOptions {
  readonly mode: JuliaMode;
  readonly internal: boolean;
  readonly byAddress: boolean;
  readonly key: FrameKey;
  /** The labels that become levels at the top. */
  readonly groups: readonly string[];
}

/** A node while it is being counted. */
class Tally {
  self = 0;
  total = 0;
  reentries = 0;
  recursionDepth = 0;
  /** The stack that came by last, and how often it did. */
  visitor: WeightedStack | undefined;
  visits = 0;
  /** The frame to show, and the position of the event that it is from. */
  frame: Frame | undefined;
  framePosition = -1;
  readonly id: number;
  readonly parent: Tally | undefined;
  /** Set for the root and for groups, which have no frame. */
  place: Place | undefined;

  constructor(id: number, parent?: Tally, place?: Place) {
    this.id = id;
    this.parent = parent;
    this.place = place;
  }
}

/** Walks each stack down a tree with a cursor, which a repeated frame sends back. */
export class FoldedTreeBuilder {
  readonly #options: BuilderOptions;
  readonly #findRepeats: FindRepeats;
  readonly #rowOf: (frame: Frame) => number;
  readonly #groupIds = new Map<Labels[string], number>();
  /** Parents come before their children. */
  readonly #tallies = [new Tally(0, undefined, { name: "(all)", file: "", line: 0 })];
  /** Numbers the tallies but the root, by parent and row. */
  readonly #children = new PairIndex();

  constructor(options: BuilderOptions) {
    this.#options = options;
    this.#findRepeats = createRepeatFinder(options.mode);
    this.#rowOf = createRowIndex(options.key);
  }

  /** `records` is the number of allocations or samples that make up `weight`. */
  add(entry: WeightedStack, weight: number, records: number): void {
    const { byAddress, internal } = this.#options;
    const frames = framesOf(entry.stack);
    const repeats = this.#findRepeats(frames, byAddress);
    const positions: Tally[] = [];
    let cursor = this.#groupOf(entry.labels);
    for (let i = 0; i < frames.length; i++) {
      const isShown = internal || !frames[i].internal;
      const isRepeat = repeats[i] !== FRESH;
      if (isRepeat) cursor = positions[repeats[i]];
      else if (isShown) cursor = this.#child(cursor, this.#rowOf(frames[i]));
      positions.push(cursor);
      if (isShown) visit(cursor, entry, frames[i], weight);

      // Julia's CPU tree counts each jump, and its allocation tree each further visit.
      const reenters = byAddress ? isRepeat && endsCall(frames, i) : isShown && cursor.visits > 1;
      if (reenters) cursor.reentries += records;
    }
    cursor.self += weight;
  }

  build(): FoldedNode {
    const tallies = this.#tallies;
    const flats = tallies.map(({ self }) => self);
    for (const { id, parent } of tallies.toReversed()) if (parent) flats[parent.id] += flats[id];

    const childrenOf = tallies.map((): FoldedNode[] => []);
    const nodes = tallies.map((tally): FoldedNode => {
      const { id, parent, place, frame, self, total, reentries, recursionDepth } = tally;
      const node = {
        ...(frame ? placeOf(frame, this.#options.key) : (place as Place)),
        ...(place && parent && { group: true }),
        self,
        total: place ? flats[id] : total,
        flat: flats[id],
        reentries,
        recursionDepth,
        children: childrenOf[id],
      };
      if (parent) childrenOf[parent.id].push(node);
      return node;
    });
    return nodes[0];
  }

  #groupOf(labels: Labels): Tally {
    let tally = this.#tallies[0];
    for (const key of this.#options.groups) {
      let id = this.#groupIds.get(labels[key]);
      if (id === undefined) this.#groupIds.set(labels[key], (id = this.#groupIds.size));
      tally = this.#child(tally, id);
      tally.place ??= placeOfLabels(labels, [key]);
    }
    return tally;
  }

  #child(parent: Tally, row: number): Tally {
    const id = this.#children.intern(parent.id, row) + 1;
    return (this.#tallies[id] ??= new Tally(id, parent));
  }
}

function visit(tally: Tally, entry: WeightedStack, frame: Frame, weight: number): void {
  if (tally.visitor !== entry) {
    tally.visitor = entry;
    tally.visits = 0;
    tally.total += weight;
    if (entry.last > tally.framePosition) {
      tally.frame = frame;
      tally.framePosition = entry.last;
    }
  }
  tally.recursionDepth = Math.max(tally.recursionDepth, ++tally.visits);
}
