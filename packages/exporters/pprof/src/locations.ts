import {
  createRowIndex,
  createStackTable,
  type Frame,
  framesOf,
  type Func,
  NONE,
  type Stack,
  type WeightedStack,
} from "@profpipe/core";

/** The functions and locations of a file. An id is a position in its list plus one. */
export interface Locations {
  readonly funcs: readonly Func[];
  /** One frame for each location: speedscope would drop all but one of several. */
  readonly frames: readonly Frame[];
  functionId(frame: Frame): number;
  /** The innermost frame, which an empty stack has too: pprof would show it in no row. */
  leafOf(stack: Stack): Frame;
  /** The ids of a stack's locations, innermost first. */
  idsOf(stack: Stack): number[];
}

export function locationsOf(entries: readonly WeightedStack[]): Locations {
  const funcs: Func[] = [];
  const frames: Frame[] = [];
  const functionIndex = createRowIndex("function");
  const locationIndex = createRowIndex("frame");
  const none = createStackTable().frame({ func: { name: NONE } });
  const shownFrames = (stack: Stack): Frame[] => (stack === null ? [none] : framesOf(stack));

  for (const { stack } of entries) {
    for (const frame of shownFrames(stack)) {
      funcs[functionIndex(frame)] ??= frame.func;
      frames[locationIndex(frame)] ??= frame;
    }
  }

  return {
    funcs,
    frames,
    functionId: (frame) => functionIndex(frame) + 1,
    leafOf: (stack) => stack?.frame ?? none,
    idsOf: (stack) =>
      shownFrames(stack)
        .map((frame) => locationIndex(frame) + 1)
        .reverse(),
  };
}
