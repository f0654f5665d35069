// A report's tree as a flame graph sees it: nodes with widths, widest first, and found by their paths.
import type { Tree, TreeNode } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import TinyQueue from "tinyqueue";
import { hash } from "../hash.js";
import { type Direction, type Figures, KEY_LENGTH } from "../protocol.js";

export type Node = TreeNode & Figures;

/** Safe in an address, and without the sign of a range. */
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.";

export function keyOf({ name, file, line, column }: Node): string {
  const bits = hash(name) ^ Math.imul(hash(`${line}:${column}:${file}`), 31);
  let key = "";
  for (let i = 0; i < KEY_LENGTH; i++) key += DIGITS[(bits >>> (6 * i)) & 63];
  return key;
}

/** Reading `children` would make them. */
export function figuresOf(node: Node): Figures {
  const keys = Object.keys(node).filter((key) => key !== "children") as (keyof Node)[];
  return Object.fromEntries(keys.map((key) => [key, node[key]])) as unknown as Figures;
}

export function pathOf(chain: readonly Node[]): string {
  return chain.slice(1).map(keyOf).join("");
}

/** A diff adds both runs, so that code which is gone stays in sight. */
function sizeOf(figure: number | { before: number; after: number } = 0): number {
  return typeof figure === "number"
    ? Math.abs(figure)
    : Math.abs(figure.before) + Math.abs(figure.after);
}

function keysOf(path: string): string[] {
  return path.match(new RegExp(`.{${KEY_LENGTH}}`, "g")) ?? [];
}

/** A node, as the search for an old path has reached it. */
interface Way {
  readonly node: Node;
  readonly above?: Way;
  /** Where the old path has its frame, or -1. */
  readonly place: number;
  /** How many of the old path's frames are on the way. */
  readonly shared: number;
}

function hasPlace(last: Way, place: number): boolean {
  for (let way: Way | undefined = last; way; way = way.above) if (way.place === place) return true;
  return false;
}

const MOST_VISITS = 20_000;

export class FlameTree {
  readonly root: Node;
  readonly #children = new Map<Node, Node[]>();
  /** Only where weights cancel out, so that a total does not say how much room is needed below it. */
  readonly #widths: Map<Node, number> | undefined;

  constructor({ root }: Tree, hasNegatives: boolean) {
    this.root = root as Node;
    if (!hasNegatives) return;
    const widths = (this.#widths = new Map<Node, number>());
    const all = [this.root];
    for (const { children } of all) for (const child of children) all.push(child);
    for (const node of all.reverse()) {
      widths.set(
        node,
        node.children.reduce((sum, child) => sum + this.widthOf(child), sizeOf(node.self)),
      );
    }
  }

  widthOf(node: Node): number {
    return this.#widths?.get(node) ?? sizeOf("total" in node ? node.total : node);
  }

  childrenOf(node: Node): Node[] {
    return cached(this.#children, node, () =>
      (node.children as Node[])
        .filter((child) => this.widthOf(child) > 0)
        .sort((a, b) => this.widthOf(b) - this.widthOf(a)),
    );
  }

  /** The root, and the nodes on a path as far as it leads. */
  follow(path: string): Node[] {
    const chain = [this.root];
    for (const key of keysOf(path)) {
      const next = this.childrenOf(chain[chain.length - 1]).find((child) => keyOf(child) === key);
      if (!next) break;
      chain.push(next);
    }
    return chain;
  }

  /**
   * As {@link follow}, for a path that a filter may have changed since. It gives the chain to the
   * path's own frame or, if that is gone, to its nearest caller, by the way that is most like the path.
   */
  find(path: string): Node[] {
    const keys = keysOf(path);
    const exact = this.follow(path);
    if (exact.length > keys.length) return exact;

    const places = new Map(keys.map((key, place) => [key, place]));
    let best: Way = { node: this.root, place: -1, shared: 0 };
    const queue = new TinyQueue<Way>(
      [best],
      (a, b) => b.shared - a.shared || this.widthOf(b.node) - this.widthOf(a.node),
    );
    for (let visits = 0, way; visits < MOST_VISITS && (way = queue.pop()); visits++) {
      if (way.place > best.place || (way.place === best.place && way.shared > best.shared))
        best = way;
      if (best.shared === places.size && best.place === keys.length - 1) break;
      for (const node of this.childrenOf(way.node)) {
        const place = places.get(keyOf(node)) ?? -1;
        const isNew = place >= 0 && !hasPlace(way, place);
        queue.push({ node, above: way, place, shared: way.shared + Number(isNew) });
      }
    }
    const chain: Node[] = [];
    for (let way: Way | undefined = best; way; way = way.above) chain.push(way.node);
    return chain.reverse();
  }

  /** The chain to the next node in a direction, or the same if there is none. */
  step(chain: readonly Node[], direction: Direction): readonly Node[] {
    const [node, above] = [chain[chain.length - 1], chain.slice(0, -1)];
    if (direction === "down") return [...chain, ...this.childrenOf(node).slice(0, 1)];
    if (above.length === 0) return chain;
    if (direction === "up") return above;
    const siblings = this.childrenOf(above[above.length - 1]);
    return [...above, siblings[siblings.indexOf(node) + (direction === "left" ? -1 : 1)] ?? node];
  }
}
