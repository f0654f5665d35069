// What goes into an HTML page beside its stacks, since the page cannot work it out from them.
import type { ProfileEvent, Query, Reading, Report, ReportContext, Stacks } from "@profpipe/core";
import { isOwnCode } from "@profpipe/operators";
import { retained } from "@profpipe/reducer-heap";
import { annotatedSource } from "@profpipe/reducer-source";
import { connect, forkJoin, map, type Observable, type OperatorFunction } from "rxjs";
import { byFirst } from "../by-first.js";
import { OPERATORS } from "../operators.js";
import type { MapQuery } from "../source-maps.js";

export interface PageQuery extends MapQuery {
  readonly metric?: string;
  readonly withSource?: boolean;
  readonly showStrings?: boolean;
}

const [MOST_ROWS, MOST_GROUPS] = [500, 200];
/** These say how the input was read or compared, and the others that a page repeats are filters. */
const ON_INPUT = [
  "metric",
  "format",
  "section",
  "partial",
  "showStrings",
  "bytecode",
  "breakdown",
  "runs",
  "normalize",
];
/** They would give away the folders of whoever made the page. */
const PRIVATE = ["sourceRoot", "stripPath"];

export function isPage({ exporter }: ReportContext): boolean {
  return exporter?.name === "html";
}

/** Notes what the stacks were made with, for the command lines that the page shows. */
export function withQuery(stacks: Stacks, query: object, { groups }: ReportContext): Stacks {
  const given = query as Query;
  const filters = OPERATORS.flatMap(({ options = {} }) => Object.entries(options))
    .filter(([name, { value }]) => !PRIVATE.includes(name) && given[name] !== value)
    .map(([name]) => name);
  const flags = Object.fromEntries([...ON_INPUT, ...filters].map((name) => [name, given[name]]));
  const inputs = groups.map((group) => group.filter((each) => typeof each === "string"));
  const files = typeof given.bytecode === "string" ? [given.bytecode] : [];
  return { ...stacks, madeWith: { flags, inputs, files } };
}

/** Adds the reports on a heap's objects, or the source that was asked for, as `related`. */
export function forPage(
  from: Reading,
  collect: OperatorFunction<ProfileEvent, Stacks>,
  query: PageQuery,
  context: ReportContext,
): Observable<Stacks> {
  const { metric, sourceRoot, showStrings, withSource } = query;
  const { sources, onWarning } = context;
  const limit = MOST_ROWS;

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
        showStrings,
        explain: true,
      }),
      object: retained({ limit, showStrings, explain: true }),
    };
  }

  return from.pipe(
    byFirst((first) =>
      connect((events) => {
        const extras = Object.entries(extrasFor(first)).map(([name, reducer]) =>
          events.pipe(
            reducer,
            map((report): Report => ({ ...report, name })),
          ),
        );
        return forkJoin([events.pipe(collect), ...extras]);
      }),
    ),
    map(([stacks, ...related]) => withQuery({ ...stacks, related }, query, context)),
  );
}
