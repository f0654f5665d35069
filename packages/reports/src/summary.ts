import {
  isIdle,
  metrics,
  NONE,
  perSection,
  pruneReport,
  type ProfileEvent,
  type Reducer,
  type ReducerPlugin,
  type Report,
  type ReportContext,
  type Spell,
} from "@profpipe/core";
import { byFirst, fanOut } from "@profpipe/core/internal";
import { own, OWN_CODE, RUNTIME_CODE } from "@profpipe/operators";
import { flat, type FlatOptions, type FlatTable } from "@profpipe/reducer-flat";
import { retained } from "@profpipe/reducer-heap";
import { defer, filter, forkJoin, map, of, type OperatorFunction, pipe } from "rxjs";
import { noteClocks } from "./clocks.js";
import { explainNone } from "./explain-none.js";
import type { Filters } from "./filters/filters.js";
import { ledgerOf } from "./ledger.js";
import { BY_PACKAGE, withNextCommands } from "./next-commands.js";
import { limitOf, type View, viewOptions } from "./options.js";
import { ALL_STYLES, type Styled, withStyles } from "./styles/styles.js";
import { type Conclusion, conclusion, isMostlyIdle } from "./summary-conclusion.js";
import { memoryConclusion } from "./summary-memory.js";
import { hasProcesses, isAsleep, mainTable, selfTable } from "./summary-table.js";

const USUAL_ROWS = 12;
/** When most of the time is waiting, the CPU table must not push that out of sight. */
const ROWS_BESIDE_WAITS = 5;
/** From this share on, installed packages get a table. */
const PACKAGES_SHARE = 0.2;
/** Threads of different processes may have one name. */
const THREAD = ["process", "thread"];

/** A further table, or none when it would say nothing that the main one does not. */
type Extra = OperatorFunction<ProfileEvent, (main: FlatTable) => Report[]>;

export const summary: ReducerPlugin<View & Filters & Styled, Report, "summary"> = withStyles(
  ALL_STYLES,
  {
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
    needs: () => ({ labels: ["package"] }),
    // The first event decides which reports are worth making.
    report(query, context) {
      const { spell } = context;
      const view = {
        metric: query.metric,
        limit: limitOf(query, context, USUAL_ROWS),
        optionalLabels: true,
      };
      return context.events().pipe(
        byFirst((first): Reducer<Report> => {
          if (first && isLedger(first) && view.metric === undefined) {
            return ledgerOf({ ...query, lenient: true }, context);
          }
          // Retained sizes belong to one heap, and cannot be added up over several.
          const isOneHeap = first?.kind === "heap-object" && context.sources.length === 1;
          const extras = isOneHeap ? [holders(view, context)] : extrasFor(first, view, context);
          const main = mainTable(first, { ...view, reconcile: true }, query, context);
          const isOfTime = first?.kind === "sample" && first.origin.hasStacks;
          const concluded = isOfTime
            ? conclusion(query, view.limit, context)
            : first?.kind === "allocation" && first.origin.hasStacks
              ? memoryConclusion(first.origin)
              : undefined;
          const tables = perSection(() =>
            withExtras(main, extras, concluded, query.limit === undefined && context.forPeople),
          );
          return pipe(tables, explainNone(query, spell), noteClocks);
        }),
        map((report) => withNextCommands(report, context)),
      );
    },
  },
);

function isLedger({ kind, origin }: ProfileEvent): boolean {
  const isLive = origin.defaultMetric === metrics.liveBytes.name;
  return kind === "allocation" && isLive && !origin.hasStacks;
}

function extrasFor(
  first: ProfileEvent | undefined,
  view: FlatOptions,
  { forPeople, spell }: ReportContext,
): Extra[] {
  if (!first?.origin.hasStacks) return [];
  const allocates = first.kind === "allocation";
  const awake = filter((event: ProfileEvent) => allocates || !isAsleep(event));
  const ownLines = extra(
    "By line of your own code",
    pipe(awake, own(), selfTable({ ...view, by: "line" }, forPeople)),
    (lines, main) =>
      lines.rows.some(({ name }) => name !== NONE) && (allocates || isLedByLibrary(main, lines)),
  );
  const keys = new Set([
    "type",
    ...(allocates ? [] : ["state", "thread"]),
    ...first.origin.breakdowns,
  ]);
  const split = (by: string): Extra =>
    extra(`By ${by}`, flat({ ...view, by }), ({ rows }) => rows.length > 1);
  const tables = [ownLines, packages(view), ...(allocates ? [] : [runtimeCosts(view, spell)])];
  if (first.origin.pairedFrees && !first.origin.at && view.metric === undefined) {
    const allocated = pipe(own(), selfTable({ ...view, by: "line", metric: "bytes" }, forPeople));
    tables.push(extra("Allocated, freed or not", allocated, () => true));
  }
  if (hasProcesses(first)) {
    for (const key of THREAD) keys.delete(key);
    const byThread = pipe(awake, flat({ ...view, by: THREAD }));
    tables.push(extra(allocates ? "By thread" : "Busy threads", byThread, () => true));
  }
  return [...tables, ...[...keys].map(split)];
}

function packages(view: FlatOptions): Extra {
  const busy = filter((event: ProfileEvent) => event.kind !== "sample" || !isIdle(event));
  return extra(BY_PACKAGE, pipe(busy, flat({ ...view, by: "package" })), ({ rows, total }) => {
    const installed = rows.filter(({ name }) => ![OWN_CODE, RUNTIME_CODE, NONE].includes(name));
    return installed.reduce((sum, { self }) => sum + self, 0) > Math.abs(total) * PACKAGES_SHARE;
  });
}

/** What the runtime did on the program's behalf, where the importer says. Shares are of the main table's. */
function runtimeCosts({ metric }: FlatOptions, spell: Spell): Extra {
  return pipe(
    filter((event: ProfileEvent) => event.labels.cost !== undefined && !isIdle(event)),
    flat({ by: "cost", metric }),
    map((table) => (main) => {
      const notes = [`For the lines that cause one: source ${spell("where", "'cost=NAME'")}.`];
      const shareOf = main.columns[0].shareOf;
      const columns = table.columns.map((column) =>
        column.shareOf ? { ...column, shareOf } : column,
      );
      return table.rows.length > 0
        ? [{ ...table, name: "In the runtime", summary: [], notes, columns }]
        : [];
    }),
  );
}

/** Its total is that of the main table, and need not be said again. */
function extra(
  name: string,
  reducer: Reducer<FlatTable>,
  isNews: (table: FlatTable, main: FlatTable) => boolean,
): Extra {
  return pipe(
    reducer,
    map((table) => (main) => (isNews(table, main) ? [{ ...table, name, summary: [] }] : [])),
  );
}

/** True when the function that takes most is not the user's, and so says little by itself. */
function isLedByLibrary(main: FlatTable, own: FlatTable): boolean {
  const leader = main.rows.find(({ file }) => file);
  return !own.rows.some(({ name, file }) => name === leader?.name && file === leader.file);
}

function holders({ limit }: FlatOptions, { spell }: ReportContext): Extra {
  return pipe(
    retained({ by: "holder", limit, spell }),
    map((table) => () => [{ ...table, name: "What keeps it alive" }]),
  );
}

function withExtras(
  main: Reducer<FlatTable>,
  extras: Extra[],
  concluded: Reducer<Conclusion> | undefined,
  mayShorten: boolean,
): Reducer<Report> {
  // Without the captures, an extra does not repeat what the main table says of them.
  return fanOut((events) =>
    forkJoin([
      events.pipe(main),
      concluded ? events.pipe(concluded) : of(undefined),
      ...extras.map((extra) => extra(defer(() => events))),
    ]).pipe(
      map(([table, found, ...others]) => {
        const { elapsed, findings, patterns, notes = [], related: waits = [] } = found ?? {};
        const isAboutWaits = mayShorten && waits.length > 0 && isMostlyIdle(elapsed);
        const limit = isAboutWaits ? ROWS_BESIDE_WAITS : undefined;
        const added = others
          .flatMap((add) => add(table))
          .filter(({ name }) => !isAboutWaits || name === BY_PACKAGE)
          .map((each) => pruneReport(each, { limit }));
        return {
          ...pruneReport(table, { limit }),
          ...{ elapsed, findings, patterns, notes: [...notes, ...(table.notes ?? [])] },
          related: [...waits, ...(table.related ?? []), ...added],
        };
      }),
    ),
  );
}
