import {
  type Exporter,
  type Plugin,
  type Query,
  type InputSource,
  type ReadOptions,
  type Report,
  type ReportContext,
  type SourceRoot,
} from "@profpipe/core";
import { catchError, defer, identity, type Observable, tap, throwIfEmpty } from "rxjs";
import { blame, notAmong } from "./errors.js";
import { createFilters, describeFilters, isAskedFor, isOffered } from "./filters.js";
import { keeping } from "./keep.js";
import { open } from "./open.js";
import type { DeclaredOption } from "./options.js";
import { type Plugins, register } from "./plugins.js";
import { checkedQuery, optionsOf } from "./query.js";
import { pickSection, withCaptures } from "./sections.js";
import { styleOf } from "./styles/styles.js";

export type RunOptions = Pick<ReadOptions, "onWarning" | "onProgress">;

/** For a program that asks many questions of the same inputs, or that has no files. */
export interface EngineOptions extends Pick<ReadOptions, "resolve"> {
  /**
   * Reads each input once, and keeps its events in memory for as long as the engine lives. Trees then
   * make a node's children when they are first read.
   */
  readonly interactive?: boolean;
  /** Finds sources, scripts and maps, in place of the folder that a query names. */
  readonly sourceRoot?: SourceRoot;
}

export interface Engine extends Plugins {
  /**
   * The report that a query asks for, `summary` by default. If the query names an exporter with
   * `to`, the report is made for that: the top rows for text, or stacks for a flame graph.
   * A list among the sources stands for a folder, such as one side of a diff.
   */
  run(
    sources: InputSource | readonly (InputSource | readonly InputSource[])[],
    query?: Query,
    options?: RunOptions,
  ): Observable<Report>;
  /** The exporter that a query names with `style` or `to`, if any. */
  exporterOf(query: Query): Exporter | undefined;
  /** What a query for this report may have, beside `report`. Plugins may declare the same name. */
  optionsOf(report: string): DeclaredOption[];
}

/**
 * Answers queries with the built-in importers, operators and reports. It is given its exporters,
 * since one of them writes the viewer, which has an engine in it.
 */
export function createEngine(
  added: readonly Plugin[] = [],
  settings: EngineOptions = {},
  exporters: readonly Exporter[] = [],
): Engine {
  const { interactive, resolve, sourceRoot } = settings;
  const plugins = register(added, exporters);
  const openInputs = interactive ? keeping(open) : open;

  function exporterOf(query: Query): Exporter | undefined {
    const layout = styleOf(query)?.layout(query);
    if (layout || query.to === undefined) return layout;
    return named(plugins.exporters, query.to, "output format");
  }

  function reportOf(
    groups: InputSource[][],
    given: Query,
    options: RunOptions,
  ): Observable<Report> {
    const sources = groups.flat();
    const { onWarning = () => {} } = options;
    const reducer = named(plugins.reducers, given.report ?? "summary", "report");
    // Whatever takes the name of the source root's folder takes a root too.
    const query = {
      ...checkedQuery(given, plugins, reducer),
      ...(sourceRoot && { sourceRoot }),
    } as Query;
    const operators = plugins.operators.filter(
      (each) => isOffered(each, reducer) && isAskedFor(each, given),
    );
    const filters = createFilters(operators, query, onWarning);
    const exporter = exporterOf(query);
    const context: ReportContext = {
      sources,
      groups,
      events({ ...needs } = {}) {
        const all = openInputs(needs.sources ?? sources, plugins, query, { ...options, resolve });
        const reading = query.section === undefined ? all : pickSection(all, String(query.section));
        return withCaptures(reading.pipe(filters(needs)), () => reading.captures);
      },
      filters: describeFilters(operators, query),
      exporter,
      forPeople: exporter?.name === "text" || exporter?.name === "markdown",
      lazy: interactive,
      onWarning,
    };
    return defer(() => reducer.report(query, context)).pipe(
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
      defer(() =>
        reportOf(
          [sources].flat().map((each) => [each].flat()),
          query,
          options,
        ),
      ),
  };
}

function named<P extends Plugin>(plugins: readonly P[], wanted: Query[string], what: string): P {
  const names = plugins.map(({ name }) => name);
  const at = names.indexOf(String(wanted));
  if (at < 0) throw notAmong(names, `there is no ${what} "${String(wanted)}"`);
  return plugins[at];
}

function assertReport(report: unknown): void {
  const { kind, origins } = Object(report) as Partial<Report>;
  if (!kind || !origins) throw new Error('its result has no "kind" or no "origins"');
}
