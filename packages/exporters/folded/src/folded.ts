import {
  CallTree,
  distinctNames,
  encodeText,
  type Exporter,
  groupingOf,
  NONE,
  type Stacks,
} from "@profpipe/core";
import { isConsoleText } from "@profpipe/core/internal";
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
  const { entries } = report;
  const calls = new CallTree(entries, groupingOf("function"));
  const before = calls.selfWeights((entry) => entries[entry].before?.[metric] ?? 0);
  const after = calls.selfWeights((entry) => entries[entry].values[metric]);
  const { parents, rows } = calls;
  const funcs = Array.from({ length: calls.rowCount }, (_, row) => calls.frameOfRow(row)?.func);
  const distinct = distinctNames(
    funcs.filter((func) => func !== undefined),
    qualifyNames,
  ).reverse();
  const names = funcs.map((func) => func && escapeName(distinct.pop() as string));
  // A line such as `exit status 3` would be skipped as console text.
  for (const end of calls.ends) {
    const name = end > 0 && parents[end] === 0 ? names[rows[end]] : undefined;
    if (name && isConsoleText(name)) names[rows[end]] = name.replaceAll(" ", "_");
  }

  for (const end of calls.ends) {
    if (before[end] === 0 && after[end] === 0) continue;
    const path: (string | undefined)[] = [];
    for (let node = end; node > 0; node = parents[node]) path.push(names[rows[node]]);
    const columns = report.diff ? [before[end], after[end]] : [after[end]];
    yield `${path.reverse().join(";") || NONE} ${columns.map(formatWeight).join(" ")}\n`;
    // Further entries may end here, and are in this line already.
    before[end] = after[end] = 0;
  }
}
