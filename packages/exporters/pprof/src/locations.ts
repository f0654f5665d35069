import {
  createRowIndex,
  createStackTable,
  type Frame,
  type Func,
  NONE,
  perPrefix,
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

  function add(frame: Frame): true {
    funcs[functionIndex(frame)] ??= frame.func;
    frames[locationIndex(frame)] ??= frame;
    return true;
  }

  const addStack = perPrefix(true, (_, { frame }) => add(frame));
  for (const { stack } of entries) {
    if (stack === null) add(none);
    else addStack(stack);
  }

  return {
    funcs,
    frames,
    functionId: (frame) => functionIndex(frame) + 1,
    leafOf: (stack) => stack?.frame ?? none,
    idsOf(stack) {
      if (stack === null) return [locationIndex(none) + 1];
      const ids: number[] = [];
      for (let node: Stack = stack; node !== null; node = node.parent) {
        ids.push(locationIndex(node.frame) + 1);
      }
      return ids;
    },
  };
}
