/** Dense from 0 and local to one {@link StackTable}. */
export type FrameId = number & { readonly brand: "FrameId" };
/** Dense from 0 and local to one {@link StackTable}. A parent's id is below its children's. */
export type StackId = number & { readonly brand: "StackId" };

/** A function. Lines and columns start at 1; below 1 means unknown. */
export interface Func {
  /** As the source gives it, so empty for an anonymous function. */
  readonly name: string;
  readonly file: string;
  /** Where the function is defined. */
  readonly line: number;
  readonly column: number;
}

/** Hand-written code has no function that begins beyond this column. */
export const MINIFIED_COLUMN: number = 256;

/** A function at the point where it was running. Made by {@link StackTable.frame}. */
export interface Frame {
  readonly func: Func;
  /** The executing line; below 1 means unknown. */
  readonly line: number;
  readonly column: number;
  readonly inlined: boolean;
  /** The runtime's own machinery, which reports hide unless asked. */
  readonly internal: boolean;
  /** The return address as the source spells it. No part of a row's identity. */
  readonly address: string | undefined;
  /** A longer name to print, such as a signature. No part of a row's identity. */
  readonly displayName: string | undefined;
  /** A shorter path to print. No part of a row's identity. */
  readonly displayPath: string | undefined;
  readonly id: FrameId;
  /** The table that interned this frame, and that can build further stacks with it. */
  readonly table: StackTable;
}

/** What describes a frame. `{ ...frame, line: 0 }` is one, so frames are easy to vary. */
export interface FrameInit extends Partial<Omit<Frame, "func" | "id" | "table">> {
  readonly func: Pick<Func, "name"> & Partial<Func>;
}

/** The innermost frame of a stack, and the stack that called it. */
export interface StackNode {
  readonly frame: Frame;
  readonly parent: Stack;
  /** The number of frames, this one included. */
  readonly depth: number;
  readonly id: StackId;
  /** Dense from 0 like `id`, but only over the stacks that were asked for, and in that order. */
  readonly ordinal: number;
}

/** `null` is the empty stack. */
export type Stack = StackNode | null;

/** Interns functions, frames and stacks: within one table, equal means identical. */
export interface StackTable {
  frame(init: FrameInit): Frame;
  /** `parent` with `frame` called from it. Either may come from another table. */
  push(parent: Stack, frame: Frame): StackNode;
  /** The stack of these frames, outermost first. Lighter than a `push` for each. */
  stack(frames: Iterable<Frame>): Stack;
  /** What {@link framesOf} gives for a stack of this table. */
  framesOf(stack: StackNode): Frame[];
}

/**
 * The stacks of one table by their ids, with -1 for the empty stack. A prefix that is reached this
 * way costs no object.
 */
export interface Prefixes {
  /** The table's frames, by their id. It grows with the table. */
  readonly frames: readonly Frame[];
  /** @param stack - Of this table. */
  idOf(stack: Stack): number;
  /** @param depth - Spares finding it out, if the caller knows. */
  stackOf(id: number, depth?: number): Stack;
  parentOf(id: number): number;
  /** The innermost frame. */
  frameOf(id: number): Frame;
  /** Its id. A loop over millions of prefixes is far quicker if it looks at no frame. */
  frameIdOf(id: number): FrameId;
  depthOf(id: number): number;
  /** `parent` with `frame` called from it: one of any table, or the id of one of this. */
  push(parent: number, frame: Frame | FrameId): number;
}

/** A stack's frames, outermost first. Lighter than following `parent`. */
export function framesOf(stack: Stack): Frame[] {
  return stack === null ? [] : stack.frame.table.framesOf(stack);
}
