// Inferred stacks lose weight in a cycle of calls, but the graph still has its totals.
import type { CallTree } from "../call-tree/call-tree.js";
import { type Capture, capturesOf } from "../events/origin.js";
import type { FrameKey } from "../reports/places.js";
import type { Weighed } from "../reports/weigh.js";
import type { Frame, Func } from "../stacks/stack.js";
import { funcKey } from "../stacks/table.js";
import { cached } from "../util/cached.js";
import type { CallGraph } from "./graph.js";

/** Leads from a capture to its {@link CallTotals}, out of JSON. */
export const CALL_TOTALS: unique symbol = Symbol.for("profpipe.callTotals");

/** A sum for each metric. It is NaN where recursion may have counted a cost twice. */
type Sums = Map<string, number[]>;
const ALL = "";

const lineKey = ({ func, line }: Frame): string => `${line || func.line}\n${funcKey(func)}`;
const callKey = (caller: Func, callee: Func): string => `${funcKey(caller)}\n${funcKey(callee)}`;

/** The totals of a capture's functions, lines and calls. It holds no frames, since it outlives them. */
export class CallTotals {
  readonly sums: Sums = new Map();
  readonly calls: Map<string, readonly [caller: Func, callee: Func]> = new Map();

  add({ edges }: CallGraph): void {
    for (const { cost, from, to } of edges) {
      const add = (key: string, factor: number): void => {
        const sums = cached(this.sums, key, () => cost.values.map(() => 0));
        cost.values.forEach((value, i) => (sums[i] += value * factor));
      };
      const frames = [cost.frame, ...(cost.inlined ?? [])];
      // The outermost call of a function includes the recursive ones, whatever their lines.
      if (!from.isRecursive) add(funcKey(from.func), 1);
      const factor = from.isRecursive ? NaN : 1;
      for (const { func } of frames.slice(1)) add(funcKey(func), factor);
      for (const frame of frames) add(lineKey(frame), factor);
      if (!to) add(ALL, 1);
      else {
        const { func } = frames[frames.length - 1];
        add(callKey(func, to.func), to.isRecursive ? NaN : 1);
        this.calls.set(callKey(func, to.func), [func, to.func]);
      }
    }
  }
}

export function callTotalsOf(capture: Capture): CallTotals | undefined {
  return (capture as { [CALL_TOTALS]?: CallTotals })[CALL_TOTALS];
}

/** What the call graphs of a report's captures state. */
export interface ExactCalls {
  /** Corrects the totals of a tree's rows. */
  correct(tree: CallTree, key: FrameKey | undefined, totals: Float64Array): void;
  /** The calls between the rows of a tree by function, unless an operator has removed or renamed a function. */
  callsIn(tree: CallTree): { caller: number; callee: number; weight: number }[];
}

/** Undefined unless all of a report is from call graphs, and no filter has removed weight. */
export function exactCallsOf({ head, metric, total }: Weighed): ExactCalls | undefined {
  const captures = head.captures ?? capturesOf(head.origins);
  if (captures.length === 0 || !captures.every(callTotalsOf)) return undefined;
  const graphs = captures.map((capture) => ({
    ...(callTotalsOf(capture) as CallTotals),
    column: capture.origin.metrics.findIndex(({ name }) => name === metric),
  }));
  function weightOf(key: string): number | undefined {
    const all = graphs.flatMap(({ sums, column }) => sums.get(key)?.[column] ?? []);
    const weight = all.reduce((sum, each) => sum + each, 0);
    // A profiler that does not mark recursion can give a cycle more than all there is.
    return all.length > 0 && weight <= total ? weight : undefined;
  }
  if (weightOf(ALL) !== total) return undefined;

  return {
    correct(tree, key, totals) {
      if (key !== "function" && key !== "line") return;
      totals.forEach((inferred, row) => {
        const frame = tree.frameOfRow(row);
        const exact = frame && weightOf(key === "line" ? lineKey(frame) : funcKey(frame.func));
        totals[row] = exact ?? inferred;
      });
    },
    callsIn(tree) {
      const rows = new Map<string, number>();
      for (let row = 0; row < tree.rowCount; row++) {
        const frame = tree.frameOfRow(row);
        if (frame) rows.set(funcKey(frame.func), row);
      }
      const found = [];
      for (const [key, ends] of new Map(graphs.flatMap(({ calls }) => [...calls]))) {
        const weight = weightOf(key);
        const [caller, callee] = ends.map((func) => rows.get(funcKey(func)));
        if (!weight) continue;
        if (caller === undefined || callee === undefined) return [];
        found.push({ caller, callee, weight });
      }
      return found;
    },
  };
}
