import {
  perSection,
  pruneReport,
  type ReducerPlugin,
  type Report,
  type Table,
} from "@profpipe/core";
import { callers as callersOf, type CallersTable } from "@profpipe/reducer-callers";
import { map, pipe } from "rxjs";
import { limitOf, text, namedSums, type View, viewOptions } from "./options.js";
import type { PerSection } from "./sections.js";

const USUAL_ROWS = 15;

export const callers: ReducerPlugin<
  View & { readonly pattern?: string },
  PerSection<CallersTable>,
  "callers"
> = {
  apiVersion: 1,
  name: "callers",
  description: "who calls a function, and what it calls",
  details:
    "The callers and callees of the functions whose name matches, each with its share of their total. " +
    "If no name matches, the pattern is tried on files, and as file:line. Recursion counts once.",
  examples: [
    ["callers app.cpuprofile '^parse$'", "who calls parse, and what it calls"],
    ["callers app.cpuprofile app.js:12", "the same for an anonymous function"],
    ["callers track.dump ArrayObj.push --metric count", "who makes arrays grow"],
  ],
  arguments: "<file>",
  options: {
    pattern: text("<pattern>", "the functions to ask about", { positional: true }),
    ...viewOptions({ limit: `show this many callers and callees (text: ${USUAL_ROWS} of each)` }),
  },
  needs: namedSums,
  report(query, context) {
    const { pattern = "", metric } = query;
    const limit = limitOf(query, context, USUAL_ROWS);
    const show = map((table: CallersTable): Report =>
      context.forPeople ? pruneReport(apart(table), { limit }) : pruned(table, limit),
    );
    const tables = perSection(() => pipe(callersOf(pattern, { metric }), show));
    return context.events({ stacks: true }).pipe(tables);
  },
};

const ROLES = { caller: "Called by", callee: "Calls" };

function pruned(table: CallersTable, limit: number): CallersTable {
  const rows = Object.keys(ROLES).flatMap((role) =>
    table.rows.filter((row) => row.role === role).slice(0, limit),
  );
  return rows.length < table.rows.length
    ? { ...table, rows, omitted: table.rows.length - rows.length }
    : table;
}

/** The functions, and then a table for each role. */
function apart(table: CallersTable): Table {
  const { unit, total: shareOf } = table;
  return {
    ...table,
    rows: table.functions,
    columns: [
      { key: "self", title: "self", unit, shareOf },
      { key: "total", title: "total", unit, shareOf },
      { key: "name", title: "function" },
    ],
    related: Object.entries(ROLES).map(([role, name]) => ({
      kind: "table",
      origins: [],
      name,
      columns: table.columns.filter(({ key }) => key !== "role"),
      rows: table.rows.filter((row) => row.role === role),
    })),
  };
}
