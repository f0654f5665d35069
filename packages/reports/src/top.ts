import { groupingOf, perSection, pruneReport, type ReducerPlugin } from "@profpipe/core";
import { parseThreshold } from "@profpipe/core/internal";
import { flat, type FlatOptions, type FlatTable } from "@profpipe/reducer-flat";
import { map, pipe } from "rxjs";
import { explainNone } from "./explain-none.js";
import { idleMeter, noteIdle } from "./idle-meter.js";
import { limitOf, threshold, namedSums, type View, viewOptions } from "./options.js";
import { type WithRows, withRows } from "./sections.js";
import { ALL_STYLES, type Styled, withStyles } from "./styles/styles.js";

interface TopQuery extends View {
  readonly sort?: FlatOptions["sort"];
  readonly min?: string;
}

const USUAL_ROWS = 25;

export const top: ReducerPlugin<TopQuery & Styled, WithRows<FlatTable>, "top"> = withStyles(
  ALL_STYLES,
  {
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
        by: "what makes a row: function, line, frame, file, package, type, class, source or a label; several with commas",
        sort: ["self", "total", "count", "name", "location"],
        limit: `show this many rows (text: ${USUAL_ROWS})`,
      }),
      min: threshold("hide rows with a total below this, such as 64KiB or 2%"),
    },
    needs: namedSums,
    report(query, context) {
      const { by, metric, sort, min = 0 } = query;
      const { forPeople, spell } = context;
      const limit = limitOf(query, context, USUAL_ROWS);
      const prune = map((table: FlatTable) =>
        pruneReport(table, { limit, min: parseThreshold(min)(table) }),
      );
      const idle = idleMeter(metric, forPeople);
      return context.events({ shapes: groupingOf(by).frames === undefined }).pipe(
        idle.watch,
        perSection(() =>
          pipe(flat({ by, metric, sort, reconcile: true, optionalLabels: true }), prune),
        ),
        noteIdle(spell, idle),
        explainNone(query, spell),
        map(withRows),
      );
    },
  },
);
