import {
  createRowIndex,
  type Frame,
  PairIndex,
  perFrame,
  rewriteStacks,
  type Stack,
} from "@profpipe/core";
import { EMPTY_STACK } from "@profpipe/core/internal";

/** Julia's two modes: `flat` folds the program's frames, and `flatc` internal ones as well. */
export type JuliaMode = "flat" | "flatc";

/** What Julia's folding compares: a frame or, by address, a real frame with those inlined into it. */
export interface Call {
  /** Outermost first. */
  readonly frames: readonly Frame[];
  /** Equal for a call and its repeats, which return to where it first went. */
  readonly key: number;
  readonly folds: boolean;
}

/** Stacks with one frame for each call, and the call that such a frame stands for. */
export interface Calls {
  readonly stackOf: (stack: Stack) => Stack;
  readonly callOf: (frame: Frame) => Call;
}

/** Frames are compared whole, with their line. The innermost of a call says if it is internal. */
export function createCalls(mode: JuliaMode, byAddress: boolean): Calls {
  const indexOf = createRowIndex("frame");
  // JavaScript's profiles, which alone have columns, give a line only for the innermost frame. With
  // it, that frame would repeat no other.
  const rowOf = (frame: Frame): number =>
    indexOf(
      frame.func.column > 0 && frame.column < 1 ? frame.table.frame({ ...frame, line: 0 }) : frame,
    );
  const addresses = new Map<string | undefined, number>();
  const keys = new PairIndex();
  const joined = new WeakMap<Frame, readonly Frame[]>();

  const callOf = perFrame((frame): Call => {
    const frames = joined.get(frame) ?? [frame];
    // By address and frames both, since a source may give no address, or 0 for all.
    const address = byAddress ? frame.address : undefined;
    if (!addresses.has(address)) addresses.set(address, addresses.size);
    const start = ~(addresses.get(address) as number);
    const key = frames.reduce((outer, each) => keys.intern(outer, rowOf(each)), start);
    return { frames, key, folds: mode === "flatc" || !frame.internal };
  });

  /** A stand-in for `outer` with `frame` inlined into it. */
  function join(outer: Frame, frame: Frame): Frame {
    const standIn = frame.table.frame({ ...frame, displayName: `\0${outer.id}:${frame.id}` });
    if (!joined.has(standIn)) joined.set(standIn, [...callOf(outer).frames, frame]);
    return standIn;
  }

  const joinCalls = rewriteStacks((kept, frame, prefixes) => {
    const mayJoin = kept !== EMPTY_STACK && frame.inlined && frame.address !== undefined;
    return mayJoin && prefixes.frameOf(kept).address === frame.address
      ? prefixes.push(prefixes.parentOf(kept), join(prefixes.frameOf(kept), frame))
      : prefixes.push(kept, frame);
  });
  return { stackOf: byAddress ? joinCalls : (stack) => stack, callOf };
}
