import TinyQueue from "tinyqueue";
import type { Matches } from "../protocol.js";
import { matcherOf, type Search } from "../search.js";
import { figuresOf, type FlameTree, keyOf, type Node, pathOf } from "./flame-tree.js";

const [MOST_MATCHES, MOST_VISITS] = [1000, 50_000];

/**
 * @param tree - Of the stacks that have a match, so that every branch leads to one.
 * @param zoom - A path that is whole in the tree of all stacks.
 */
export function matchesIn(tree: FlameTree, search: Search, zoom: string): Matches {
  const matches = matcherOf(search);
  const paths: string[] = [];
  const widestFirst = new TinyQueue<{ node: Node; path: string }>(
    [{ node: tree.root, path: "" }],
    (a, b) => tree.widthOf(b.node) - tree.widthOf(a.node) || b.path.length - a.path.length,
  );
  for (let visits = 0; visits < MOST_VISITS && paths.length < MOST_MATCHES; visits++) {
    const { node, path = "" } = widestFirst.pop() ?? {};
    if (!node) break;
    if (path !== "" && matches(node)) paths.push(path);
    else
      for (const child of tree.childrenOf(node))
        widestFirst.push({ node: child, path: path + keyOf(child) });
  }
  const chain = tree.follow(zoom);
  const zoomed = pathOf(chain) === zoom ? figuresOf(chain[chain.length - 1]) : undefined;
  return { all: figuresOf(tree.root), zoomed, paths, hasMore: widestFirst.length > 0 };
}
