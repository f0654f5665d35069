// A report's tree as a flame graph sees it: nodes with widths, widest first, and found by their paths.
import type { Tree, TreeNode } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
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

  /** The root, and the nodes on a path. A frame that is not there is passed over, since a filter may have hidden it. */
  follow(path: string): Node[] {
    const chain = [this.root];
    for (let at = 0; at + KEY_LENGTH <= path.length; at += KEY_LENGTH) {
      const key = path.slice(at, at + KEY_LENGTH);
      const next = this.childrenOf(chain[chain.length - 1]).find((child) => keyOf(child) === key);
      if (next) chain.push(next);
    }
    return chain;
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
