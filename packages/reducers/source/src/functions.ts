import { CallTree, type Frame, type Func, groupingOf, type Weighed } from "@profpipe/core";

export interface Weights {
  self: number;
  total: number;
}

/** A function with the weights of its lines. */
export interface WeighedFunction extends Weights {
  /** One of its frames. */
  readonly frame: Frame;
  readonly lines: Map<number, Weights>;
  /** The part of `self` whose line is unknown. It is on the line of the definition. */
  unplaced: number;
}

/** The functions that have a file and a line. A total counts a stack once, as in a flat table. */
export function weighFunctions(weighed: Weighed): Map<Func, WeighedFunction> {
  const weightOf = (entry: number): number => weighed.weightOf(weighed.entries[entry]);
  const functions = new Map<Func, WeighedFunction>();
  for (const key of ["line", "function"] as const) {
    const tree = new CallTree(weighed.entries, groupingOf(key));
    const { self, total } = tree.weighRows(weightOf);
    for (let row = 0; row < tree.rowCount; row++) {
      const frame = tree.frameOfRow(row);
      if (!frame?.func.file) continue;
      const weights = { self: self[row], total: total[row] };
      const line = frame.line > 0 ? frame.line : frame.func.line;
      const known = functions.get(frame.func);
      if (key === "function" && known) Object.assign(known, weights);
      if (key === "function" || line < 1) continue;
      const found = known ?? { frame, ...weights, lines: new Map(), unplaced: 0 };
      functions.set(frame.func, found);
      found.lines.set(line, weights);
    }
  }
  for (const entry of weighed.entries) {
    const known =
      entry.stack && entry.stack.frame.line < 1 && functions.get(entry.stack.frame.func);
    if (known) known.unplaced += weighed.weightOf(entry);
  }
  return functions;
}
