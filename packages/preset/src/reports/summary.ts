import {
  metrics,
  NONE,
  perSection,
  type ProfileEvent,
  type Reducer,
  type ReducerPlugin,
  type Report,
} from "@profpipe/core";
import { own } from "@profpipe/operators";
import { flat, type FlatOptions, type FlatTable } from "@profpipe/reducer-flat";
import { retained } from "@profpipe/reducer-heap";
import { ledger } from "@profpipe/reducer-ledger";
import { connect, filter, forkJoin, map, type OperatorFunction, pipe } from "rxjs";
import { byFirst } from "../by-first.js";
import type { Filters } from "../operators.js";
import { limitOf, type View, viewOptions } from "../options.js";
import { arrangeLedger } from "./ledger.js";
import { isAsleep, mainTable, selfTable } from "./summary-table.js";

const USUAL_ROWS = 12;

/** A further table, or none when it would say nothing that the main one does not. */
type Addition = (main: FlatTable) => Report[];
type Extra = OperatorFunction<ProfileEvent, Addition>;

export const summary: ReducerPlugin<View & Filters> = {
  apiVersion: 1,
  name: "summary",
  description: "the most useful reports for a file (the default)",
  details:
    "The reports that say most about this kind of file: the top functions of a profile, what " +
    "allocates, what holds a heap's memory, or a ledger. It is what `profpipe FILE` prints.",
  examples: [
    ["heap.json", "what is in this heap, and what keeps it alive"],
    ["summary track.dump --per 600:frame", "allocations in each of 600 frames"],
  ],
  options: viewOptions({ limit: `show this many rows of each table (text: ${USUAL_ROWS})` }),
  // The first event decides which reports are worth making.
  report(query, context) {
    const { forPeople, onWarning } = context;
    const events = context.events();
    const view = { metric: query.metric, limit: limitOf(query, context, USUAL_ROWS) };
    return events.pipe(
      byFirst((first): Reducer<Report> => {
        if (first && isLedger(first) && view.metric === undefined) {
          return pipe(
            ledger({ from: events, lenient: true, onWarning }),
            map((report) => arrangeLedger(report, query, context)),
          );
        }
        // Retained sizes belong to one heap, and cannot be added up over several.
        const isOneHeap = first?.kind === "heap-object" && context.sources.length === 1;
        const extras = isOneHeap ? [holders(view)] : extrasFor(first, view, forPeople);
        return perSection(
          (from) => withExtras(mainTable(first, { ...view, from }, query, forPeople), extras),
          { from: events },
        );
      }),
    );
  },
};

function isLedger({ kind, origin }: ProfileEvent): boolean {
  return (
    kind === "allocation" && !origin.hasStacks && origin.defaultMetric === metrics.liveBytes.name
  );
}

function extrasFor(
  first: ProfileEvent | undefined,
  view: FlatOptions,
  forPeople: boolean,
): Extra[] {
  if (!first?.origin.hasStacks) return [];
  const ownLines = pipe(own(), selfTable({ ...view, by: "line" }, forPeople));
  if (first.kind === "allocation") {
    const keys = [...new Set(["type", ...first.origin.breakdowns])];
    return [pipe(ownLines, ofOwnCode()), ...keys.map((by) => split(by, view))];
  }
  const splits = ["type", "state", "thread"].map((by) => split(by, view));
  const awake = filter((event: ProfileEvent) => !isAsleep(event));
  return [pipe(awake, ownLines, ofOwnCode(isLedByLibrary)), ...splits];
}

function ofOwnCode(
  isNews: (main: FlatTable, own: FlatTable) => boolean = () => true,
): OperatorFunction<FlatTable, Addition> {
  return map(
    (table) => (main) =>
      table.rows.some(isNamed) && isNews(main, table)
        ? [titled(table, "By line of your own code")]
        : [],
  );
}

/** True when the function that takes most is not the user's, and so says little by itself. */
function isLedByLibrary(main: FlatTable, own: FlatTable): boolean {
  const leader = main.rows.find(({ file }) => file);
  return !own.rows.some(({ name, file }) => name === leader?.name && file === leader.file);
}

function holders({ limit }: FlatOptions): Extra {
  return pipe(
    retained({ by: "holder", limit }),
    map((table) => () => [{ ...table, name: "What keeps it alive" }]),
  );
}

function split(by: string, view: FlatOptions): Extra {
  return pipe(
    flat({ ...view, by }),
    map((table) => () => (table.rows.length > 1 ? [titled(table, `By ${by}`)] : [])),
  );
}

function isNamed({ name }: { readonly name: string }): boolean {
  return name !== NONE;
}

/** Its total is that of the main table, and need not be said again. */
function titled(table: FlatTable, name: string): FlatTable {
  return { ...table, name, summary: [] };
}

function withExtras(main: Reducer<FlatTable>, extras: Extra[]): Reducer<Report> {
  return connect((events) =>
    forkJoin([events.pipe(main), ...extras.map((extra) => events.pipe(extra))]).pipe(
      map(([table, ...others]) => ({
        ...table,
        related: [...(table.related ?? []), ...others.flatMap((add) => add(table))],
      })),
    ),
  );
}
