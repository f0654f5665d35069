import type { FunctionText, GraphData } from "../data.js";
import { formatCount } from "./figures.js";

/** A box of the flame graph. */
export interface Frame {
  /** An index in the page's functions. The root and merged frames have none. */
  readonly func: number | undefined;
  /** How many frames were merged into this one; 0 for any other. */
  readonly merged: number;
  readonly parent: Frame | undefined;
  readonly children: Frame[];
  readonly self: number;
  readonly selfBefore: number;
  total: number;
  totalBefore: number;
  /** The room that it takes, in the metric's unit. */
  width: number;
}

/** Every frame, parents first. The first is the root. */
export function unpackFrames({ depth, func, self, before, width = self }: GraphData): Frame[] {
  const frames = [blankFrame(undefined)];
  const path = [frames[0]];
  depth.forEach((level, i) => {
    const parent = path[level - 1];
    const frame: Frame = {
      func: func[i] < 0 ? undefined : func[i],
      merged: Math.max(0, -func[i]),
      parent,
      children: [],
      self: self[i],
      selfBefore: before?.[i] ?? 0,
      total: self[i],
      totalBefore: before?.[i] ?? 0,
      width: width[i],
    };
    parent.children.push(frame);
    frames.push((path[level] = frame));
  });
  for (const frame of frames.toReversed()) if (frame.parent) addTotals(frame.parent, frame);
  return frames;
}

/** One frame that stands for several children of `parent`, and opens into them. */
export function mergeFrames(parent: Frame, members: Frame[]): Frame {
  const merged = members.reduce((count, member) => count + (member.merged || 1), 0);
  const group = { ...blankFrame(parent), merged, children: members };
  for (const member of members) addTotals(group, member);
  return group;
}

function blankFrame(parent: Frame | undefined): Frame {
  const figures = { self: 0, selfBefore: 0, total: 0, totalBefore: 0, width: 0 };
  return { func: undefined, merged: 0, parent, children: [], ...figures };
}

function addTotals(to: Frame, { total, totalBefore, width }: Frame): void {
  to.total += total;
  to.totalBefore += totalBefore;
  to.width += width;
}

export function nameOf({ func, merged }: Frame, functions: readonly FunctionText[]): string {
  if (func !== undefined) return functions[func][0];
  return merged > 0 ? `(${formatCount(merged, "more frame")})` : "all";
}

/** The frames from the root down to `frame`. */
export function pathTo(frame: Frame): Frame[] {
  const path: Frame[] = [];
  for (let step: Frame | undefined = frame; step; step = step.parent) path.push(step);
  return path.reverse();
}

/** The frame under `root` that has the same callers as `frame` of another metric, or the nearest. */
export function counterpart(frame: Frame, root: Frame): Frame {
  let found = root;
  for (const { func } of pathTo(frame).slice(1)) {
    const next = found.children.find((child) => func !== undefined && child.func === func);
    if (!next) break;
    found = next;
  }
  return found;
}
