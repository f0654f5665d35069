import {
  collectStacks,
  type Reducer,
  type ReducerPlugin,
  type StacksOptions,
  type Table,
  weigh,
} from "@profpipe/core";
import { map, pipe } from "rxjs";

type Depths = Table<{ depth: number; weight: number }>;

/** The weight at each depth of the stack. */
export function byDepth(options: StacksOptions = {}): Reducer<Depths> {
  return pipe(
    // This adds up the events of any number of files, so that each distinct stack comes once.
    collectStacks({ ...options, labels: [] }),
    map((stacks) => {
      const { metric, unit, total, entries, weightOf } = weigh(stacks);
      const weights = new Map<number, number>();
      for (const entry of entries) {
        const depth = entry.stack?.depth ?? 0;
        weights.set(depth, (weights.get(depth) ?? 0) + weightOf(entry));
      }
      // With its columns named, a table can be written as text, Markdown or JSON.
      return {
        kind: "table",
        origins: stacks.origins,
        captures: stacks.captures,
        columns: [
          { key: "depth", title: "depth", unit: "count" },
          { key: "weight", title: metric, unit, shareOf: total },
        ],
        rows: [...weights].sort(([a], [b]) => a - b).map(([depth, weight]) => ({ depth, weight })),
      };
    }),
  );
}

// The name becomes a command, with these options, and every filter, input and output flag.
// The type arguments give a program that uses the plugin a typed query and result.
export default function plugin(): ReducerPlugin<{ metric?: string }, Depths, "my-format"> {
  return {
    apiVersion: 1,
    name: "my-format",
    description: "the weight at each depth of the stack",
    options: { metric: { type: "string", argument: "<name>", description: "what to measure" } },
    // It looks at no labels, so a store can sum its captures first.
    needs: () => ({ labels: [] }),
    report: ({ metric }, context) => context.events({ stacks: true }).pipe(byDepth({ metric })),
  };
}
