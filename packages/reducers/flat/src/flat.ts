import {
  collectStacks,
  type Grouping,
  groupingOf,
  type GroupKey,
  type LabelOptions,
  type Origin,
  pruneReport,
  type Reducer,
  type ReducerOptions,
  sortReport,
  type Stacks,
} from "@profpipe/core";
import { reconcile, requireLabels } from "@profpipe/core/internal";
import { map, pipe } from "rxjs";
import { type FlatTable, tabulate } from "./table.js";

export interface FlatOptions extends ReducerOptions, LabelOptions {
  /**
   * What makes a row. By default the function or, for data without stacks, the type; the labels
   * that such an origin suggests then get tables of their own, in `related`.
   */
  readonly by?: GroupKey | readonly GroupKey[];
  readonly metric?: string;
  /** Largest `self` first by default. `none` keeps the order first met, innermost frame first. */
  readonly sort?: "self" | "total" | "count" | "name" | "location" | "none";
  /** Keeps the first so many rows. */
  readonly limit?: number;
  /** Drops rows whose total is below this. */
  readonly min?: number;
  /** Gives a row to each large part of the program that the samples miss, and says how much they explain. */
  readonly reconcile?: boolean;
}

const BY_FUNCTION = groupingOf("function");
const BY_TYPE = groupingOf("type");

/**
 * A table of self and total weight. Self goes to the innermost frame; total counts an event once
 * for each distinct row on its stack, so recursion does not inflate it.
 *
 * @example
 * ```ts
 * allocations.pipe(flat({ by: ["type", "line"], metric: "bytes", limit: 10 }));
 * ```
 */
export function flat(options: FlatOptions = {}): Reducer<FlatTable> {
  const { by, metric, from, sort = "self", limit, min } = options;
  const grouping = by === undefined ? undefined : groupingOf(by);
  const labels = grouping?.labels ?? defaultLabels;
  return pipe(
    requireLabels(grouping?.labels ?? [], options),
    collectStacks({ metric, from, labels, implyStacks: false, accounts: options.reconcile }),
    map((collected) => {
      const stacks = reconcile(collected, grouping?.labels ?? ["type"]);
      const table = grouping ? tabulate(stacks, grouping) : defaultTables(stacks);
      const keys = sort === "self" ? ["self", "total"] : [sort, "self"];
      const sorted = sort === "none" ? table : sortReport(table, { by: keys, absolute: true });
      return pruneReport(sorted, { limit, min });
    }),
  );
}

function defaultLabels(origin: Origin): readonly string[] {
  return origin.hasStacks ? [] : ["type", ...origin.breakdowns];
}

function defaultTables(stacks: Stacks): FlatTable {
  const origin = stacks.origins.at(0) ?? stacks.captures?.at(0)?.origin;
  if (origin?.hasStacks ?? true) return tabulate(stacks, BY_FUNCTION);
  const related = (origin?.breakdowns ?? []).flatMap((label) => breakdown(stacks, label));
  return { ...tabulate(stacks, BY_TYPE), ...(related.length > 0 && { related }) };
}

/** The table of the events that have `label`, if any do. */
function breakdown(stacks: Stacks, label: string): FlatTable[] {
  const entries = stacks.entries.filter(({ labels }) => labels[label] !== undefined);
  if (entries.length === 0) return [];
  const grouping: Grouping = { frames: undefined, labels: [label] };
  const labelled = { ...stacks, entries, origins: [], captures: undefined };
  return [{ ...tabulate(labelled, grouping), name: `By ${label}` }];
}
