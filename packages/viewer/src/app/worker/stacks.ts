// The stacks behind a view, for the figures beside it: callers, and the weight of a search's matches.
import {
  collectStacks,
  encodeText,
  type Exporter,
  groupingOf,
  type ReducerPlugin,
  type Stacks,
} from "@profpipe/core";
import { reconcile } from "@profpipe/core/internal";
import { map } from "rxjs";
import type { Question } from "../protocol.js";

/** Gathers them as `tree` does. */
const reducer: ReducerPlugin<{ readonly by?: readonly string[]; readonly metric?: string }> = {
  apiVersion: 1,
  name: "stacks",
  options: {
    by: { type: "string", repeatable: true, description: "" },
    metric: { type: "string", description: "" },
  },
  report({ by, metric }, { events }) {
    const { frames, labels } = groupingOf(by);
    const implyStacks = frames !== undefined || labels.length === 0;
    return events({ stacks: implyStacks }).pipe(
      collectStacks({ metric, labels, implyStacks, accounts: true }),
      map((stacks) => reconcile(stacks, labels)),
    );
  },
};

/** For it, `diff` gives its stacks, lined up and scaled. It never writes. */
const taker: Exporter<Stacks> = {
  apiVersion: 1,
  name: "stacks",
  accepts: ["stacks"],
  export: () => encodeText([]),
};

export const stackPlugins = [reducer, taker];

/** The question for the stacks of a table's or a tree's. */
export function forStacks({ sources, query }: Question): Question {
  const { tree, inverted, unchanged, limit, by, ...rest } = query;
  const report = sources.length === 2 ? { report: "diff", to: "stacks" } : { report: "stacks" };
  return { sources, query: { ...rest, by: String(by) === "function" ? undefined : by, ...report } };
}
