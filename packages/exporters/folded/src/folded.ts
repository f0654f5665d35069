import {
  createRowIndex,
  createStackTable,
  distinctNames,
  encodeText,
  type Exporter,
  framesOf,
  type Func,
  NONE,
  perFrame,
  type Stack,
  type Stacks,
} from "@profpipe/core";
import { escapeName, formatWeight } from "./spelling.js";

/** Options of {@link folded}. */
export interface FoldedOptions {
  /** Adds its file to every function's name, not only to names that clash. */
  readonly qualifyNames?: boolean;
}

/**
 * Writes folded stacks, such as `main;parse 12`: a line for each distinct stack of functions, with
 * its weight in the report's metric. A diff has two weights a line, before and after.
 *
 * @example
 * ```ts
 * await write(read("profile.out", luauCpu()), folded(), "cpu.folded");
 * ```
 */
export function folded({ qualifyNames }: FoldedOptions = {}): Exporter<Stacks> {
  return {
    apiVersion: 1,
    name: "folded",
    description: "Folded stacks, for flamegraph.pl and inferno",
    accepts: ["stacks"],
    extensions: [".folded", ".collapsed"],
    collect: { labels: [] },
    options: {
      qualifyNames: {
        type: "flag",
        description: "add its file to every function's name, not only to names that clash",
        value: qualifyNames,
      },
    },
    export: (report, options) => encodeText(linesOf(report, options.flag("qualifyNames"))),
  };
}

function* linesOf(report: Stacks, qualifyNames: boolean): Iterable<string> {
  const metric = report.metrics.findIndex(({ name }) => name === report.metric);
  const table = createStackTable();
  const funcs: Func[] = [];
  const functionIndex = createRowIndex("function");
  const withoutLine = perFrame((frame) => {
    funcs[functionIndex(frame)] = frame.func;
    return table.frame({ func: frame.func });
  });

  const weights = new Map<Stack, { before: number; after: number }>();
  for (const { stack, values, before } of report.entries) {
    const key = table.stack(framesOf(stack).map(withoutLine));
    const weight = weights.get(key) ?? { before: 0, after: 0 };
    weight.before += before?.[metric] ?? 0;
    weight.after += values[metric];
    weights.set(key, weight);
  }

  const names = distinctNames(funcs, qualifyNames).map(escapeName);
  for (const [stack, { before, after }] of weights) {
    if (before === 0 && after === 0) continue;
    const path = framesOf(stack).map((frame) => names[functionIndex(frame)]);
    const columns = report.diff ? [before, after] : [after];
    yield `${path.join(";") || NONE} ${columns.map(formatWeight).join(" ")}\n`;
  }
}
