// Where the frames under a zoom are drawn. Only those that can be seen are ever made.
import { formatValue } from "@profpipe/core";
import TinyQueue from "tinyqueue";
import { type Box, type Figures, type Graph, RANGE } from "../protocol.js";
import { figuresOf, type FlameTree, keyOf, type Node, pathOf } from "./flame-tree.js";

/** As a share of the whole width: about two pixels. */
const THINNEST = 1 / 550;
const [MOST_BOXES, MOST_CALLERS, MOST_ROWS] = [5000, 200, 1000];
/** So many thin frames can each be seen when they are zoomed to. */
const MOST_MERGED = 200;

interface Zoom {
  readonly chain: readonly Node[];
  /** The children of the last that fill the width, if not all do. */
  readonly range: readonly number[] | undefined;
}

export function zoomOf(tree: FlameTree, zoom: string): Zoom {
  const [path, range] = zoom.split(RANGE) as [string, string?];
  const chain = tree.find(path);
  // Under another frame, or after a filter, the range would be of other children.
  const ends = pathOf(chain) === path ? range?.split("-").map(Number) : undefined;
  return {
    chain,
    range: ends && ends[0] < tree.childrenOf(chain[chain.length - 1]).length ? ends : undefined,
  };
}

/** The children to draw, from which index on, and the weight that their parent's width stands for. */
function spread(
  tree: FlameTree,
  node: Node,
  range?: readonly number[],
): { children: Node[]; first: number; whole: number } {
  const children = range ? tree.childrenOf(node).slice(...range) : tree.childrenOf(node);
  const sum = children.reduce((all, child) => all + tree.widthOf(child), 0);
  return {
    children,
    first: range?.[0] ?? 0,
    whole: range ? sum : Math.max(sum, tree.widthOf(node)),
  };
}

export function layOut(
  tree: FlameTree,
  { chain, range }: Zoom,
): Pick<Graph, "boxes" | "zoomed" | "start"> {
  const callers = chain.slice(-MOST_CALLERS);
  const boxes = callers.map((node, row): Box => ({
    figures: figuresOf(node),
    row,
    x: 0,
    width: 1,
    parent: row - 1,
    key: keyOf(node),
  }));
  const zoomed = boxes.length - 1;
  const widestFirst = new TinyQueue(
    [{ node: callers[zoomed], parent: zoomed }],
    (a, b) => boxes[b.parent].width - boxes[a.parent].width,
  );

  for (let next = widestFirst.pop(); next; next = widestFirst.pop()) {
    const { node, parent } = next;
    const above = boxes[parent];
    const row = above.row + 1;
    const { children, first, whole } = spread(tree, node, parent === zoomed ? range : undefined);
    const widthOf = (child: Node): number => (above.width * tree.widthOf(child)) / whole;
    const hasRoom = boxes.length < MOST_BOXES && row < zoomed + MOST_ROWS;
    for (let i = 0, x = above.x; i < children.length;) {
      const start = i;
      let width = widthOf(children[i++]);
      if (hasRoom && width >= THINNEST) {
        const child = children[start];
        widestFirst.push({
          node: child,
          parent:
            boxes.push({ figures: figuresOf(child), row, x, width, parent, key: keyOf(child) }) - 1,
        });
      } else {
        while (i < children.length && (i - start < MOST_MERGED || width < 4 * THINNEST))
          width += widthOf(children[i++]);
        const key = `${RANGE}${first + start}-${first + i}`;
        if (width >= THINNEST / 2)
          boxes.push({
            figures: together(children.slice(start, i)),
            row,
            x,
            width,
            parent,
            key,
            merged: true,
          });
      }
      x += width;
    }
  }
  return { boxes, zoomed, start: pathOf(chain.slice(0, chain.length - zoomed)) };
}

function together(nodes: readonly Node[]): Figures {
  const name = `${formatValue(nodes.length, "count")} more ${nodes.length === 1 ? "frame" : "frames"}`;
  const sum = (key: string): number =>
    nodes.reduce((all, node) => all + (Reflect.get(node, key) as number), 0);
  if ("total" in nodes[0]) return { name, total: sum("total") };
  return {
    name,
    before: sum("before"),
    after: sum("after"),
    delta: sum("delta"),
    ratio: null,
  } as Figures;
}

/** Where a frame is, even if it is too thin to be drawn. Outside the zoom, it has no width. */
export function locate(tree: FlameTree, zoom: Zoom, chain: readonly Node[]): Box {
  const last = chain[chain.length - 1];
  const top = zoom.chain.length - 1;
  const row = chain.length - 1 - Math.max(0, zoom.chain.length - MOST_CALLERS);
  const shared = Math.min(top, chain.length - 1);
  let [x, width] = [0, Number(chain[shared] === zoom.chain[shared])];
  for (let depth = top; depth < chain.length - 1 && width > 0; depth++) {
    const { children, whole } = spread(tree, chain[depth], depth === top ? zoom.range : undefined);
    const index = children.indexOf(chain[depth + 1]);
    x +=
      (width * children.slice(0, index).reduce((sum, child) => sum + tree.widthOf(child), 0)) /
      whole;
    width *= index < 0 ? 0 : tree.widthOf(children[index]) / whole;
  }
  return { figures: figuresOf(last), row, x, width, parent: -1, key: keyOf(last) };
}

/** A zoom in which a frame can be read: this one if it will do, or else the widest that does. */
export function zoomFor(
  tree: FlameTree,
  zoom: string,
  chain: readonly Node[],
  leastWidth: number,
): string {
  const { width, row } = locate(tree, zoomOf(tree, zoom), chain);
  if (width > leastWidth && row >= 0 && row < MOST_ROWS) return zoom;
  const own = tree.widthOf(chain[chain.length - 1]);
  const widest = chain.findIndex(
    (node, depth) =>
      own / tree.widthOf(node) > leastWidth && chain.length - depth < MOST_ROWS - MOST_CALLERS,
  );
  return pathOf(chain.slice(0, widest + 1));
}
