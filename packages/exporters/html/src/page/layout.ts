import { type Frame, mergeFrames, pathTo } from "./frames.js";

/** What d3-flame-graph draws. */
export interface Box {
  frame: Frame;
  /** The callers of `frame` that share its box. */
  readonly joined: Frame[];
  name: string;
  readonly value: number;
  children: Box[];
  /** True for a caller of the frame that is zoomed in on. */
  readonly isCaller: boolean;
}

/** The room to draw in. */
export interface Pane {
  readonly pixels: number;
  /** How many can be seen without scrolling. */
  readonly rows: number;
}

const MIN_PIXELS = 3;
// These keep drawing quick. A click on the last row goes on from there.
const MAX_ROWS = 150;
const MAX_BOXES = 3000;
/** A generous width for a character of a label. */
const CHARACTER_PIXELS = 8;

/**
 * The boxes to draw, row by row, when `focus` fills the pane. Siblings too thin to see become one
 * box: leaving them out would look like their caller's own weight.
 */
export function layOut(focus: Frame, pane: Pane, nameOf: (frame: Frame) => string): Box[][] {
  const thinnest = (focus.width * MIN_PIXELS) / pane.pixels;
  const boxOf = (frame: Frame, isCaller = false): Box => {
    const value = isCaller ? focus.width : frame.width;
    return { frame, joined: [], name: nameOf(frame), value, children: [], isCaller };
  };

  const path = pathTo(focus).map((frame) => boxOf(frame, frame !== focus));
  path.slice(1).forEach((box, i) => path[i].children.push(box));
  let boxes = 0;
  for (let row = path.slice(-1), depth = 0; row.length > 0; row = below(row), depth++) {
    boxes += row.length;
    const isLast = depth >= MAX_ROWS || boxes > MAX_BOXES;
    for (const box of row) {
      if (box.frame.merged > 0 && box.frame !== focus) continue;
      const shown = visibleChildren(box.frame, isLast ? Infinity : thinnest);
      box.children = shown.map((child) => boxOf(child));
    }
  }
  if (rowsOf(path[0]).length > pane.rows) joinTrunk(path[0], focus, pane.pixels);
  return rowsOf(path[0]);
}

function below(row: readonly Box[]): Box[] {
  return row.flatMap(({ children }) => children);
}

function rowsOf(root: Box): Box[][] {
  const rows: Box[][] = [];
  for (let row = [root]; row.length > 0; row = below(row)) rows.push(row);
  return rows;
}

function visibleChildren(frame: Frame, thinnest: number): Frame[] {
  const wide = frame.children.filter(({ width }) => width >= thinnest);
  const thin = frame.children.filter(({ width }) => width < thinnest);
  // A merged frame has to open into something.
  if (thin.length === 0 || (frame.merged > 0 && wide.length === 0)) return frame.children;
  const group = thin.length === 1 && thin[0].merged > 0 ? thin[0] : mergeFrames(frame, thin);
  const isVisible = thinnest === Infinity || group.width >= thinnest / MIN_PIXELS;
  return isVisible ? [...wide, group] : wide;
}

/**
 * Most profiles begin with a screenful of frames that each only call the next. These share a row,
 * as `main › run › loop`, for as long as all their names can be read.
 */
function joinTrunk(root: Box, focus: Frame, pixels: number): void {
  const scale = pixels / root.value;
  const canJoin = ({ frame }: Box): boolean => frame !== focus && frame.func !== undefined;
  for (let box = root; box.children.length > 0 && box.value * 2 > root.value;) {
    const [next] = box.children;
    const name = `${box.name} › ${next.name}`;
    const isAlike = box.children.length === 1 && (box.value - next.value) * scale < 1;
    const fits = name.length * CHARACTER_PIXELS < box.value * scale;
    if (isAlike && fits && canJoin(box) && canJoin(next)) {
      box.joined.push(box.frame);
      Object.assign(box, { frame: next.frame, name, children: next.children });
    } else box = next;
  }
}
