import {
  formatValue,
  isIdle,
  labelOf,
  type ProfileEvent,
  pruneReport,
  type Reducer,
  type ReportContext,
  runtimeOf,
  type Spell,
} from "@profpipe/core";
import { fanOut } from "@profpipe/core/internal";
import { flat, type FlatOptions, type FlatTable } from "@profpipe/reducer-flat";
import { forkJoin, map, partition, pipe } from "rxjs";
import type { Filters } from "./filters/filters.js";
import { conditionsOf } from "./filters/where.js";
import { withNotes } from "./idle-meter.js";

/** The table that a summary leads with. Programs get that of `top`, whole. */
export function mainTable(
  first: ProfileEvent | undefined,
  options: FlatOptions,
  query: Filters,
  { forPeople, spell }: ReportContext,
): Reducer<FlatTable> {
  const hidesSleep =
    forPeople &&
    first?.kind === "sample" &&
    labelOf(first, "state") !== undefined &&
    !conditionsOf(query).has("state");
  const { losesLeaf, lateLines } = first ? runtimeOf(first.origin) : {};
  // The line of a call still tells which function it was. A first sample may have no stack yet.
  const byLine = forPeople && losesLeaf && (first?.stack?.frame.line ?? 1) > 0;
  const table = selfTable(byLine ? { ...options, by: "line" } : options, forPeople);
  const explain = map((report: FlatTable) =>
    withNotes(report, ...[losesLeaf ?? lateLines ?? []].flat(), ...otherMetrics(report, spell)),
  );
  return pipe(hidesSleep ? whileAwake(table, options) : table, explain);
}

/** For people, only the rows that have weight of their own: a short table has no room for callers. */
export function selfTable(options: FlatOptions, forPeople: boolean): Reducer<FlatTable> {
  if (!forPeople) return flat(options);
  return pipe(
    flat({ ...options, limit: undefined }),
    map((table) => {
      const rows = table.rows.filter(({ self }) => self !== 0);
      // The total is the main table's, and need not be said again.
      const related = table.related?.map((each) => ({ ...each, summary: [] }));
      return pruneReport({ ...table, rows, related }, { limit: options.limit });
    }),
  );
}

/** One thread's idle time is worth a row, but that of many threads, or of the runtime's own, would drown their work. */
export function isAsleep(event: ProfileEvent): boolean {
  const isOneOfMany = hasProcesses(event) || event.labels.cost !== undefined;
  return isOneOfMany ? isIdle(event) : labelOf(event, "state") === "sleeping";
}

export function hasProcesses({ origin }: ProfileEvent): boolean {
  return origin.breakdowns.includes("process");
}

/** Some runtimes sample sleeping threads too, whose waiting would head the table. */
function whileAwake(table: Reducer<FlatTable>, { metric }: FlatOptions): Reducer<FlatTable> {
  return fanOut((events) => {
    const [asleep, awake] = partition(events, isAsleep);
    return forkJoin([table(awake), asleep.pipe(flat({ by: "state", metric }))]).pipe(
      map(([report, { total, unit }]) => {
        if (total === 0) return report;
        const note = `Sleeping threads (${formatValue(total, unit)}) are left out of this table; \`top\` lists them.`;
        return withNotes({ ...report, total: report.total + total }, note);
      }),
    );
  });
}

function otherMetrics({ metric, origins }: FlatTable, spell: Spell): string[] {
  const names = origins.at(0)?.metrics.map(({ name }) => name) ?? [];
  const others = names.filter((name) => name !== metric);
  return others.length > 1 ? [`With ${spell("metric")}: ${others.join(", ")}.`] : [];
}
