import { createLabelTable, type Labels } from "../events/labels.js";
import type { Unit } from "../events/origin.js";
import { cached } from "../util/cached.js";
import type { Field, ReportBase, Stacks, WeightedStack } from "./report.js";

/** Weighted stacks seen through their one metric: where a table or a tree starts from. */
export interface Weighed {
  readonly metric: string;
  readonly unit: Unit;
  readonly total: number;
  /** The number of objects, when the metric is bytes and the source counts them. */
  readonly count: number | undefined;
  /** The headline of a report that has `total` and `count`. */
  readonly summary: readonly Field[];
  /** All of the above as a report has it, with the origins, captures and notes of the stacks. */
  readonly head: ReportBase &
    Pick<Weighed, "metric" | "unit" | "total"> & { readonly count?: number };
  /** Less those that are worth nothing, unless they stand for objects of size 0. */
  readonly entries: readonly WeightedStack[];
  /** More than the id of any stack. */
  readonly stackCount: number;
  weightOf(entry: WeightedStack): number;
  countOf(entry: WeightedStack): number;
  /** `entries` by the values of these labels, in the order first met. */
  groups(labels: readonly string[]): ReadonlyMap<Labels, readonly WeightedStack[]>;
}

const COUNT_METRICS = new Map([
  ["bytes", "count"],
  ["live_bytes", "live_count"],
]);

export function weigh({ metrics, metric, entries, origins, captures, notes }: Stacks): Weighed {
  const column = metrics.findIndex(({ name }) => name === metric);
  const countColumn = metrics.findIndex(({ name }) => name === COUNT_METRICS.get(metric));
  const { unit } = metrics[column];
  const weightOf = ({ values }: WeightedStack): number => values[column];
  const countOf = ({ values }: WeightedStack): number =>
    countColumn < 0 ? 0 : values[countColumn];

  let total = 0;
  let count = 0;
  let stackCount = 0;
  for (const entry of entries) {
    total += weightOf(entry);
    count += countOf(entry);
    stackCount = Math.max(stackCount, (entry.stack?.id ?? -1) + 1);
  }

  const weighty = entries.filter((entry) => weightOf(entry) !== 0 || countOf(entry) !== 0);

  function groups(keys: readonly string[]): Map<Labels, WeightedStack[]> {
    const intern = createLabelTable();
    const pick = (labels: Labels): Labels =>
      intern(Object.fromEntries(keys.map((key) => [key, labels[key]])));
    const picked = new Map<Labels, Labels>();
    const found = new Map<Labels, WeightedStack[]>();
    for (const entry of weighty) {
      cached(found, cached(picked, entry.labels, pick), () => []).push(entry);
    }
    return found;
  }

  const summary: Field[] = [{ key: "total", title: metric, unit }];
  if (countColumn >= 0)
    summary.push({ key: "count", title: metrics[countColumn].name, unit: "count" });
  const figures = { metric, unit, total, ...(countColumn >= 0 && { count }), summary };
  const head = { ...figures, origins, ...(captures && { captures }), ...(notes && { notes }) };
  return {
    count: undefined,
    ...figures,
    head,
    entries: weighty,
    stackCount,
    weightOf,
    countOf,
    groups,
  };
}
