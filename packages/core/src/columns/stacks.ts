import type { Frame, FrameInit, Stack, StackTable } from "../stacks/stack.js";
import { perFrame } from "../stacks/memo.js";
import { perPrefixId } from "../stacks/prefixes.js";

/** Stacks as plain data. Node 0 is the empty stack, and a node comes after its parent. */
export interface StackColumns<F = FrameInit> {
  readonly frames: F[];
  /** For each node after the first: how far before it its parent is, which compresses well. */
  readonly parents: number[];
  readonly frameOfNode: number[];
}

/** Adds a node, and gives its number. */
export function addNode(columns: StackColumns<unknown>, parent: number, frame: number): number {
  columns.frameOfNode.push(frame);
  return columns.parents.push(columns.parents.length + 1 - parent);
}

/** Gives columns, and a function that adds a stack to them and gives its node. */
export function createStackColumns(): [StackColumns, (stack: Stack) => number] {
  const columns: StackColumns = { frames: [], parents: [], frameOfNode: [] };
  const numberOf = perFrame(({ id, ...frame }: Frame) => columns.frames.push(frame) - 1);
  return [columns, perPrefixId(0, (parent, frame) => addNode(columns, parent, numberOf(frame)))];
}

/** The stack of each node. */
export function stacksFrom(
  { frames, parents, frameOfNode }: StackColumns,
  table: StackTable,
): Stack[] {
  const interned = frames.map((frame) => table.frame(frame));
  const stacks: Stack[] = [null];
  parents.forEach((distance, i) =>
    stacks.push(table.push(stacks[i + 1 - distance], interned[frameOfNode[i]])),
  );
  return stacks;
}
