import {
  type Exporter,
  type OperatorPlugin,
  type Plugin,
  ProfpipeError,
  type Query,
  type QueryOption,
  type QueryOptions,
  type Readable,
  type ReadOptions,
  type ReducerPlugin,
  type Report,
  type ReportContext,
} from "@profpipe/core";
import { catchError, defer, identity, type Observable, tap, throwIfEmpty } from "rxjs";
import { blame } from "./blame.js";
import { createFilters, describeFilters, isAskedFor, optionsOfOperator } from "./filters.js";
import { INPUT_OPTIONS, open } from "./open.js";
import { OBJECT_OPERATORS, OPERATORS } from "./operators.js";
import { checkedValue } from "./options.js";
import { type Plugins, register } from "./plugins.js";
import { withCaptures } from "./sections.js";
import { layoutOf } from "./styles/styles.js";

export type RunOptions = Pick<ReadOptions, "onWarning" | "onProgress">;

/** An option that a query may have, and where it is from. */
export interface DeclaredOption {
  readonly name: string;
  readonly option: QueryOption;
  readonly group: "report" | "filters" | "output" | "input";
  /** `undefined` for the preset's own options on input. */
  readonly plugin: Plugin | undefined;
}

export interface Preset extends Plugins {
  /**
   * The report that a query asks for, `summary` by default. If the query names an exporter with
   * `to`, the report is made for that: the top rows for text, or stacks for a flame graph.
   */
  run(
    sources: Readable | readonly Readable[],
    query?: Query,
    options?: RunOptions,
  ): Observable<Report>;
  /** The exporter that a query names with `style` or `to`, if any. */
  exporterOf(query: Query): Exporter | undefined;
  /** What a query for this report may have, beside `report` and `to`. Plugins may share a name. */
  optionsOf(report: string): DeclaredOption[];
}

/**
 * All of profpipe's plugins and any that you add, behind queries. The command line runs on it.
 *
 * @example
 * ```ts
 * const report = createPreset().run("app.cpuprofile", { report: "top", own: true, limit: 10 });
 * await write(report, text(), process.stdout);
 * ```
 */
export function createPreset(added: readonly Plugin[] = []): Preset {
  const plugins = register(added);

  function exporterOf(query: Query): Exporter | undefined {
    const { to } = query;
    return (
      layoutOf(query) ?? (to === undefined ? to : named(plugins.exporters, to, "output format"))
    );
  }

  function reportOf(
    sources: readonly Readable[],
    given: Query,
    options: RunOptions,
  ): Observable<Report> {
    const reducer = named(plugins.reducers, given.report ?? "summary", "report");
    const query = checkedQuery(given, optionsOf(plugins, reducer), reducer);
    const operators = operatorsOf(plugins, reducer).filter((each) => isAskedFor(each, given));
    const onWarning = options.onWarning ?? (() => {});
    const filters = createFilters(operators, query, onWarning);
    const exporter = exporterOf(query);
    const context: ReportContext = {
      sources,
      events({ ...needs } = {}) {
        const reading = open(needs.sources ?? sources, plugins, query, options);
        return withCaptures(reading.pipe(filters(needs)), () => reading.captures);
      },
      filters: describeFilters(operators, query),
      exporter,
      forPeople: exporter?.name === "text" || exporter?.name === "markdown",
      onWarning,
    };
    const report = defer(() => reducer.report(query, context));
    return report.pipe(
      tap<Report>(assertReport),
      throwIfEmpty(() => new Error("it gave no report")),
      added.includes(reducer) ? catchError(blame("reducer", reducer)) : identity,
    );
  }

  return {
    ...plugins,
    exporterOf,
    optionsOf: (report) => optionsOf(plugins, named(plugins.reducers, report, "report")),
    run: (sources, query = {}, options = {}) =>
      defer(() => reportOf([sources].flat(), query, options)),
  };
}

function named<P extends Plugin>(plugins: readonly P[], wanted: Query[string], what: string): P {
  const plugin = plugins.find(({ name }) => name === wanted);
  if (plugin) return plugin;
  throw new ProfpipeError("usage", `there is no ${what} "${String(wanted)}"`, {
    hint: `Choose from: ${plugins.map(({ name }) => name).join(", ")}.`,
  });
}

function operatorsOf(
  { operators }: Plugins,
  { filters }: ReducerPlugin,
): readonly OperatorPlugin[] {
  if (filters === undefined) return operators;
  const picksObjects = (each: OperatorPlugin): boolean =>
    OBJECT_OPERATORS.includes(each) || !OPERATORS.includes(each);
  return filters === "objects" ? operators.filter(picksObjects) : [];
}

function optionsOf(plugins: Plugins, reducer: ReducerPlugin): DeclaredOption[] {
  const { kinds = ["table", "tree", "sections"] } = reducer;
  const exporters = plugins.exporters.filter(({ accepts }) =>
    accepts.some((kind) => kinds.includes(kind)),
  );
  const declare = (
    group: DeclaredOption["group"],
    plugin?: Plugin,
    options: QueryOptions | undefined = plugin?.options,
  ): DeclaredOption[] =>
    Object.entries(options ?? {}).map(([name, option]) => ({ name, option, group, plugin }));
  return [
    ...declare("report", reducer),
    ...operatorsOf(plugins, reducer).flatMap((each) =>
      declare("filters", each, optionsOfOperator(each)),
    ),
    ...exporters.flatMap((each) => declare("output", each)),
    ...declare("input", undefined, INPUT_OPTIONS),
    ...[...plugins.importers, ...plugins.sources].flatMap((each) => declare("input", each)),
  ];
}

/** With defaults. An option that nobody declares is refused: ignoring it would give another report. */
function checkedQuery(
  given: Query,
  declared: readonly DeclaredOption[],
  reducer: ReducerPlugin,
): Query {
  const query = new Map([["to", given.to]]);
  for (const { name, option, plugin } of declared) {
    // Importers and exporters may share a name, so each checks its own value and knows its default.
    const isOwnMatter = plugin !== undefined && ("read" in plugin || "export" in plugin);
    const value = Object.hasOwn(given, name) ? given[name] : undefined;
    query.set(
      name,
      query.get(name) ?? (isOwnMatter ? value : checkedValue(name, option, value ?? option.value)),
    );
  }
  const stray = Object.keys(given).find(
    (name) => name !== "report" && !query.has(name) && given[name] !== undefined,
  );
  if (stray === undefined) return Object.fromEntries(query);
  throw new ProfpipeError("usage", `the report "${reducer.name}" has no option "${stray}"`, {
    hint: `Choose from: ${[...query.keys()].join(", ")}.`,
  });
}

function assertReport(report: unknown): void {
  const { kind, origins } = Object(report) as Partial<Report>;
  if (kind === undefined || origins === undefined)
    throw new Error('its result has no "kind" or no "origins"');
}
