import { perSection, pruneReport, type ReducerPlugin } from "@profpipe/core";
import { parseThreshold } from "@profpipe/reducer-budget";
import { flat, type FlatOptions, type FlatTable } from "@profpipe/reducer-flat";
import { map, pipe } from "rxjs";
import { limitOf, threshold, type View, viewOptions } from "../options.js";
import { explainNone } from "./explain-none.js";
import { idleMeter, noteIdle } from "./idle-meter.js";

const USUAL_ROWS = 25;

export const top: ReducerPlugin<View & { readonly min?: string }> = {
  apiVersion: 1,
  name: "top",
  description: "a flat table: where the time goes, what allocates",
  details:
    "A flat table. Self is the weight of a row's own frames; total adds what they call. " +
    "Data without stacks, such as a heap, is shown by type. Several files are added together.",
  examples: [
    ["top profile.out", "the functions that take the most time"],
    ["top track.dump --by type,line --metric count", "what is allocated most often, and where"],
    ["top run.allocs.json --own --by line", "the lines of your own code that allocate"],
    ["top rank-*.json --by source", "many captures, side by side"],
    ["top heap.json --style heapstat", "as Luau's heapstat.py prints it"],
  ],
  options: {
    ...viewOptions({
      by: "what makes a row: function, line, frame, file, type, class, source or a label; several with commas",
      sort: ["self", "total", "count", "name", "location"],
      limit: `show this many rows (text: ${USUAL_ROWS})`,
    }),
    min: threshold("hide rows with a total below this, such as 64KiB or 2%"),
  },
  report(query, context) {
    const { by, metric, min = 0 } = query;
    const sort = query.sort as FlatOptions["sort"];
    const limit = limitOf(query, context, USUAL_ROWS);
    const prune = map((table: FlatTable) =>
      pruneReport(table, { limit, min: parseThreshold(min)(table) }),
    );
    const from = context.events();
    const tables = perSection(
      (from) => pipe(flat({ by, metric, sort, from, reconcile: true }), prune),
      { from },
    );
    const idle = idleMeter(metric, context.forPeople);
    return from.pipe(idle.watch, tables, noteIdle(idle), explainNone(query));
  },
};
