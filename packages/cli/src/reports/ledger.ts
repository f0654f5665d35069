import { pruneReport, sortReport } from "@profpipe/core";
import type { Ledger } from "@profpipe/reducer-ledger";
import type { Flags } from "../flags/flags.js";
import { limitOf } from "../pipeline/emit.js";
import type { Session } from "../session.js";

export const LEDGER_ROWS = 50;

/** Sorts and prunes as the flags say. Three columns of calls would leave no room for the names. */
export function arrangeLedger(
  session: Session<Flags & { readonly calls?: boolean }>,
  report: Ledger,
): Ledger {
  const { sort = "remaining", calls } = session.flags;
  const sections = report.sections.map((table) => ({
    ...table,
    columns: table.columns.filter(({ key }) => calls || !key.endsWith(".calls")),
  }));
  const by = sort === "name" ? sort : [`${sort}.bytes`, `${sort}.count`];
  const sorted = sortReport({ ...report, sections }, { by });
  return pruneReport(sorted, { limit: limitOf(session, LEDGER_ROWS) });
}
