import {
  CallTree,
  type Grouping,
  NONE,
  perFrame,
  perPrefixId,
  placeOf,
  placeOfLabels,
  type Stacks,
  type Tree,
  type WeightedStack,
} from "@profpipe/core";
import { cached, changeOf } from "@profpipe/core/internal";
import TinyQueue from "tinyqueue";
import type { Matches } from "../protocol.js";
import { matcherOf, type Search } from "../search.js";
import { figuresOf, FlameTree, keyOf, pathOf } from "./flame-tree.js";

const [MOST_MATCHES, MOST_VISITS] = [1000, 50_000];

/** How the graph that is searched is drawn. */
export interface Shape {
  readonly grouping: Grouping;
  readonly inverted: boolean;
  readonly hasNegatives: boolean;
}

/** @param zoom - A path that is whole in the tree of all stacks. */
export function matchesIn(stacks: Stacks, shape: Shape, search: Search, zoom: string): Matches {
  const matches = matcherOf(search);
  const countIn = createCounter(shape.grouping, matches);
  const entries = stacks.entries.filter((entry) => countIn(entry) > 0);
  const most = entries.reduce((max, entry) => Math.max(max, countIn(entry)), 0);
  // Of the stacks that have a match, so that every branch leads to one.
  const tree = treeOf({ ...stacks, entries }, shape);

  const paths: string[] = [];
  const queue = new TinyQueue(
    [{ node: tree.root, path: "", above: 0 }],
    (a, b) =>
      a.above - b.above ||
      tree.widthOf(b.node) - tree.widthOf(a.node) ||
      b.path.length - a.path.length,
  );
  for (let visits = 0; visits < MOST_VISITS && paths.length < MOST_MATCHES; visits++) {
    const next = queue.pop();
    if (!next) break;
    const { node, path } = next;
    const above = next.above + Number(path !== "" && matches(node));
    if (above > next.above) paths.push(path);
    for (const child of above < most ? tree.childrenOf(node) : [])
      queue.push({ node: child, path: path + keyOf(child), above });
  }
  const chain = tree.follow(zoom);
  const zoomed = pathOf(chain) === zoom ? figuresOf(chain[chain.length - 1]) : undefined;
  return { all: figuresOf(tree.root), zoomed, paths, hasMore: queue.length > 0 };
}

/** Counts the matches among an entry's labels and frames. */
function createCounter(
  { frames, labels }: Grouping,
  matches: ReturnType<typeof matcherOf>,
): (entry: WeightedStack) => number {
  const isMatch = perFrame((frame) => matches(placeOf(frame, frames ?? "function")));
  const inStack = perPrefixId(0, (count, frame) => count + Number(isMatch(frame)));
  const inLabels = new Map<WeightedStack["labels"], number>();
  const countLabels = (all: WeightedStack["labels"]): number =>
    labels.filter((key) => matches(placeOfLabels(all, [key]))).length;
  const inEmpty = Number(labels.length === 0 && matches({ name: NONE }));
  return ({ stack, labels: own }) =>
    cached(inLabels, own, countLabels) + (!frames ? 0 : stack ? inStack(stack) : inEmpty);
}

function treeOf({ entries, metrics, metric, diff }: Stacks, shape: Shape): FlameTree {
  const column = metrics.findIndex(({ name }) => name === metric);
  const calls = new CallTree(entries, shape.grouping);
  const tree = shape.inverted ? calls.inverted() : calls;
  const after = tree.weigh((entry) => entries[entry].values[column]);
  const before = diff && tree.weigh((entry) => entries[entry].before?.[column] ?? 0);
  const root = tree.toNodes({
    figuresOf: (node, hasSelf): object =>
      before
        ? {
            ...changeOf(before.total[node], after.total[node]),
            self: hasSelf ? changeOf(before.self[node], after.self[node]) : changeOf(0, 0),
          }
        : { total: after.total[node], self: hasSelf ? after.self[node] : 0 },
    sort: { by: "name" },
    prune: {},
    lazy: true,
  });
  return new FlameTree({ root } as Tree, shape.hasNegatives);
}
