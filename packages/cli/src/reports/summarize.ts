import { metrics, NONE, type ProfileEvent, type Reducer, type Report } from "@profpipe/core";
import { own } from "@profpipe/operators";
import { flat, type FlatOptions, type FlatTable } from "@profpipe/reducer-flat";
import { retained } from "@profpipe/reducer-heap";
import { ledger } from "@profpipe/reducer-ledger";
import { connect, filter, forkJoin, map, type Observable, type OperatorFunction, pipe } from "rxjs";
import { byFirst } from "../pipeline/by-first.js";
import { limitOf } from "../pipeline/emit.js";
import { filters } from "../pipeline/filters.js";
import { open } from "../pipeline/open.js";
import { perSection } from "../pipeline/sections.js";
import type { Session } from "../session.js";
import { arrangeLedger } from "./ledger.js";
import { isAsleep, mainTable, selfTable } from "./summary-table.js";

export const SUMMARY_ROWS = 12;

/** A further table, or none when it would say nothing that the main one does not. */
type Addition = (main: FlatTable) => Report[];
type Extra = OperatorFunction<ProfileEvent, Addition>;

/** What `profpipe FILE` prints. The first event decides which reports are worth making. */
export function summarize(session: Session, files: readonly string[]): Observable<Report> {
  const events = open(session, files);
  const view = { metric: session.flags.metric, limit: limitOf(session, SUMMARY_ROWS) };
  return events.pipe(
    filters(session),
    byFirst((first): Reducer<Report> => {
      if (first && isLedger(first) && view.metric === undefined) {
        return pipe(
          ledger({ from: events, lenient: true, onWarning: session.warn }),
          map((report) => arrangeLedger(session, report)),
        );
      }
      // Retained sizes belong to one heap, and cannot be added up over several.
      const isOneHeap = first?.kind === "heap-object" && files.length === 1;
      const extras = isOneHeap ? [holders(view)] : extrasFor(session, first, view);
      return perSection(events, (from) =>
        withExtras(mainTable(session, first, { ...view, from }), extras),
      );
    }),
  );
}

function isLedger({ kind, origin }: ProfileEvent): boolean {
  return (
    kind === "allocation" && !origin.hasStacks && origin.defaultMetric === metrics.liveBytes.name
  );
}

function extrasFor(session: Session, first: ProfileEvent | undefined, view: FlatOptions): Extra[] {
  if (!first?.origin.hasStacks) return [];
  const ownLines = pipe(own(), selfTable(session, { ...view, by: "line" }));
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
