// What goes into an HTML page beside its stacks, since the page cannot work it out from them.
import type { ProfileEvent, Query, Report, ReportContext, Stacks, Table } from "@profpipe/core";
import { byFirst, fanOut } from "@profpipe/core/internal";
import { isOwnCode } from "@profpipe/operators";
import { retained } from "@profpipe/reducer-heap";
import { annotatedSource } from "@profpipe/reducer-source";
import { memoryTimeline } from "@profpipe/reducer-timeline";
import { forkJoin, map, type OperatorFunction, pipe } from "rxjs";
import type { MapQuery } from "./filters/source-maps.js";

export interface PageQuery extends MapQuery {
  readonly metric?: string;
  readonly runs?: boolean;
  readonly normalize?: boolean;
  readonly includeIdle?: boolean;
  readonly withSource?: boolean;
  readonly showStrings?: boolean;
}

const [MOST_ROWS, MOST_GROUPS, MEMORY_SLICES] = [500, 200, 200];

/** Notes what the stacks were made with, for the command lines that the page shows. */
export function withQuery(
  stacks: Stacks,
  { metric, runs, normalize, includeIdle }: PageQuery,
  { madeWith }: ReportContext,
): Stacks {
  const flags = { metric, runs, normalize, includeIdle, ...madeWith.flags };
  return { ...stacks, madeWith: { ...madeWith, flags } };
}

/** A report that a page shows as it is, with those of its options that its command line needs. */
export function forTab(report: Report, name: string, options: Query): Report {
  return { ...report, name, ...{ options } };
}

/** Adds memory over time, and the reports on a heap's objects or the source that was asked for, as `related`. */
export function forPage(
  collect: OperatorFunction<ProfileEvent, Stacks>,
  query: PageQuery,
  context: ReportContext,
): OperatorFunction<ProfileEvent, Stacks> {
  const { metric, sourceRoot, showStrings, withSource } = query;
  const { sources, onWarning, spell } = context;
  const limit = MOST_ROWS;
  const memory = memoryTimeline({ optional: true, slices: MEMORY_SLICES });

  function extrasFor(
    first: ProfileEvent | undefined,
  ): Record<string, OperatorFunction<ProfileEvent, Report>> {
    if (first?.kind !== "heap-object") {
      const options = { metric, limit, sourceRoot, isOwn: isOwnCode, onWarning };
      return withSource && first ? { source: annotatedSource(options) } : {};
    }
    // Retained sizes belong to one heap.
    if (sources.length > 1) return {};
    return {
      holder: retained({ by: "holder", limit: MOST_GROUPS, showStrings, explain: true }),
      class: retained({
        by: "class",
        limit: MOST_GROUPS,
        internal: false,
        spell,
        showStrings,
        explain: true,
      }),
      object: retained({ limit, showStrings, explain: true }),
    };
  }

  return pipe(
    byFirst((first) =>
      fanOut((events) => {
        const extras = Object.entries({ ...extrasFor(first), memory }).map(([name, reducer]) =>
          events.pipe(
            reducer,
            map((report): Report => ({ ...report, name })),
          ),
        );
        return forkJoin([events.pipe(collect), ...extras]);
      }),
    ),
    map(([stacks, ...extras]) => {
      const related = extras.filter(
        (each) => each.name !== "memory" || (each as Table).rows.length > 0,
      );
      return withQuery({ ...stacks, related }, query, context);
    }),
  );
}
