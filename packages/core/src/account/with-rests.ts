import { createLabelTable } from "../events/labels.js";
import type { MeasuredStack, Stacks } from "../reports/report.js";
import { createStackTable } from "../stacks/table.js";
import { cached } from "../util/cached.js";

/**
 * Gives each rest in the report's `accounts` an entry, so that the entries add up to the program's
 * total. A report that was filtered, or is a timeline, stays as it is.
 *
 * @param isShown - Picks rests by their weight, which is a mean where the report has runs.
 */
export function withRests(stacks: Stacks, isShown: (weight: number) => boolean = Boolean): Stacks {
  const { accounts = [], entries, metrics, metric, runs } = stacks;
  if (stacks.ordered || !accounts.every(({ isWhole }) => isWhole)) return stacks;

  const bySource = new Map<string, Map<string, number>>();
  for (const { source, rests } of accounts) {
    for (const { name, weight } of rests) {
      const weights = cached(bySource, name, () => new Map<string, number>());
      weights.set(source, (weights.get(source) ?? 0) + weight);
    }
  }
  const table = entries.find(({ stack }) => stack)?.stack?.frame.table ?? createStackTable();
  const intern = createLabelTable();
  const added = [...bySource].flatMap(([name, weights]): MeasuredStack[] => {
    const weight = [...weights.values()].reduce((a, b) => a + b) / (runs?.length ?? 1);
    if (!isShown(weight)) return [];
    return [
      {
        stack: table.stack([table.frame({ func: { name } })]),
        labels: intern({ unplaced: name }),
        values: metrics.map((each) => (each.name === metric ? weight : 0)),
        last: Infinity,
        variance: entries.at(0)?.variance === undefined ? undefined : 0,
        runs: runs?.map((source) => weights.get(source) ?? 0),
      },
    ];
  });
  return added.length > 0 ? { ...stacks, entries: [...entries, ...added] } : stacks;
}
