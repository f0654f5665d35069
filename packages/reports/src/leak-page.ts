import { collectStacks, type ReportContext, type Stacks } from "@profpipe/core";
import { map, type Observable } from "rxjs";
import type { LeaksReport, ThreadReport } from "./leak-series.js";
import { forPage, forTab, type PageQuery } from "./page.js";

/** The page of the last heap that was compared, with the leak report in it. */
export function leakPage(
  table: LeaksReport,
  threads: readonly ThreadReport[],
  query: PageQuery & { readonly min?: string },
  context: ReportContext,
): Observable<Stacks> {
  const { dumps } = threads.find((thread) => thread.table?.rows === table.rows) as ThreadReport;
  const sources = [
    dumps.find((dump) => dump === table.dumps.at(-1)) ?? dumps[table.dumps.length - 1],
  ];
  const names = dumps.filter((dump) => typeof dump === "string");
  const { flags, files = [] } = context.madeWith;
  const madeWith = { flags, inputs: [table.dumps.slice(-1)], files: [...files, ...names] };
  const collect = collectStacks({ ...context.exporter?.collect, accounts: true });
  const leaks = { ...table, related: undefined, ...{ inputs: names } };
  return context.events({ sources, stacks: true }).pipe(
    forPage(collect, query, { ...context, sources, madeWith }),
    map((stacks) => ({
      ...stacks,
      related: [forTab(leaks, "leaks", { min: query.min }), ...(stacks.related ?? [])],
    })),
  );
}
