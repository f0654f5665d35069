import {
  ProfpipeError,
  pruneReport,
  type Reducer,
  type ReducerPlugin,
  type ReportContext,
  sortReport,
} from "@profpipe/core";
import { type Ledger, ledger as balance } from "@profpipe/reducer-ledger";
import { map, pipe } from "rxjs";
import { flag, limitOf, namedLabels, type View, viewOptions } from "./options.js";
import { type Styled, withStyles } from "./styles/styles.js";

export interface LedgerQuery extends View {
  readonly calls?: boolean;
  readonly lenient?: boolean;
}

const USUAL_ROWS = 50;

export const ledger: ReducerPlugin<LedgerQuery & Styled, Ledger, "ledger"> = withStyles(["zig"], {
  apiVersion: 1,
  name: "ledger",
  description: "allocated, freed and remaining memory, per type",
  details:
    "What was allocated, what was freed and what remains, per type, with the peak where the events " +
    "are in order. Profiles that must not be added together are shown one by one. " +
    "A free that matches no allocation is an error.",
  examples: [
    ["ledger report.txt", "every profile in a Zig memory report"],
    ["ledger pool.events.jsonl --calls", "a log of allocator calls, with its peak"],
    ["ledger leaks.txt --own", "leaks, by the line of your own code that made them"],
    ["ledger pool.events.jsonl --style zig", "as the Zig compiler would print it"],
  ],
  options: {
    ...viewOptions({
      by: "what makes a row, instead of the type: line, function, file or a label; several with commas",
      sort: ["remaining", "allocated", "freed", "name"],
      limit: `show this many rows of each section (text: ${USUAL_ROWS})`,
    }),
    // Declared only to be refused with a reason. Help leaves out what has no description.
    metric: { ...viewOptions().metric, description: "" },
    calls: flag("show the calls too; --json always has them"),
    lenient: flag("only warn of a free of an unknown type, another size, or too many"),
  },
  kinds: ["sections"],
  needs: namedLabels,
  report(query, context) {
    if (query.metric !== undefined) {
      throw new ProfpipeError(
        "usage",
        `${context.spell("metric")} does not apply: a ledger shows them all`,
      );
    }
    return context.events().pipe(ledgerOf(query, context));
  },
});

/** Sorted and pruned as the query says. Three columns of calls would leave no room for the names. */
export function ledgerOf(query: LedgerQuery, context: ReportContext): Reducer<Ledger> {
  const { by, lenient, sort = "remaining", calls } = query;
  const order = { by: sort === "name" ? sort : [`${sort}.bytes`, `${sort}.count`] };
  const limit = limitOf(query, context, USUAL_ROWS);
  const arrange = map((report: Ledger) => {
    const sections = report.sections.map((table) => ({
      ...table,
      columns: table.columns.filter(({ key }) => calls || !key.endsWith(".calls")),
    }));
    return pruneReport(sortReport({ ...report, sections }, order), { limit });
  });
  return pipe(balance({ by, lenient, onWarning: context.onWarning }), arrange);
}
