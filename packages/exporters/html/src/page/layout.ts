import { type Frame, mergeFrames, pathTo } from "./frames.js";

/** What d3-flame-graph draws. */
export interface Box {
  readonly frame: Frame;
  readonly name: string;
  readonly value: number;
  readonly children: Box[];
  /** True for a caller of the frame that is zoomed in on. */
  readonly isCaller: boolean;
}

const MIN_PIXELS = 3;
/** Keeps drawing quick. A click on the last row goes on from there. */
const MAX_LEVELS = 150;

/**
 * The boxes to draw when `focus` fills `pixels`. Siblings too thin to see become one box: leaving
 * them out would look like their caller's own weight.
 */
export function layOut(
  focus: Frame,
  pixels: number,
  nameOf: (frame: Frame) => string,
): { root: Box; levels: number } {
  const thinnest = (focus.width * MIN_PIXELS) / pixels;
  const boxOf = (frame: Frame, isCaller = false): Box => {
    const value = isCaller ? focus.width : frame.width;
    return { frame, name: nameOf(frame), value, children: [], isCaller };
  };

  const path = pathTo(focus).map((frame) => boxOf(frame, frame !== focus));
  path.slice(1).forEach((box, i) => path[i].children.push(box));

  let levels = path.length - 1;
  for (let row = path.slice(-1); row.length > 0; row = row.flatMap(({ children }) => children)) {
    const isLast = ++levels - path.length >= MAX_LEVELS;
    for (const { frame, children } of row) {
      if (frame.merged > 0 && frame !== focus) continue;
      const shown = visibleChildren(frame, isLast ? Infinity : thinnest);
      for (const child of shown) children.push(boxOf(child));
    }
  }
  return { root: path[0], levels };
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
