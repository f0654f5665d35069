import type {
  Exporter,
  InputSource,
  MadeWith,
  Plugin,
  Query,
  ReadOptions,
  Report,
  ReportContext,
  SourceRoot,
} from "@profpipe/core";
import {
  asOption,
  blamed,
  givesVerdict,
  notAmong,
  respelled,
  withCaptures,
} from "@profpipe/core/internal";
import { catchError, defer, identity, type Observable, tap, throwIfEmpty } from "rxjs";
import { keeping } from "./keep.js";
import { open, openWith } from "./open.js";
import { createFilters, describeFilters, isAskedFor, sourceNeedsOf } from "./operators.js";
import { checkedQuery, type DeclaredOption, isOffered, optionsOf } from "./options.js";
import { type BuiltIn, type Plugins, register } from "./plugins.js";
import { pickSection } from "./sections.js";
import type { Exactly, QueryOf, Reports, ResultOf, UntypedQuery } from "./typed-query.js";

export type RunOptions = Pick<ReadOptions, "onWarning" | "onProgress" | "spell">;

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

type Inputs = InputSource | readonly (InputSource | readonly InputSource[])[];

/** @typeParam P - The plugins whose reports and options type its queries. */
export interface Engine<P = Plugin, Shared = unknown> extends Plugins {
  /**
   * The report that a query asks for, `summary` by default. If the query names an exporter with
   * `to`, the report is made for that: the top rows for text, or stacks for a flame graph.
   * A list among the sources stands for a folder, such as one side of a diff.
   */
  run<
    Name extends keyof Reports<P, Shared> = "summary" & keyof Reports<P, Shared>,
    To extends string = never,
    Given = unknown,
  >(
    sources: Inputs,
    query?: Given & { readonly report?: Name; readonly to?: To; readonly style?: To } & NoInfer<
        Exactly<QueryOf<Reports<P, Shared>[Name]>, Given>
      >,
    options?: RunOptions,
  ): Observable<NoInfer<[To] extends [never] ? ResultOf<Reports<P, Shared>[Name]> : Report>>;
  run<const Q extends Query>(
    sources: Inputs,
    query: UntypedQuery<Q>,
    options?: RunOptions,
  ): Observable<Report>;
  /** The exporter that a query names, with `to` or an option of its report, if any. */
  exporterOf(query: Query): Exporter | undefined;
  /** What a query for this report may have, beside `report`. Plugins may declare the same name. */
  optionsOf(report: string): DeclaredOption[];
}

const USUAL_REPORT = "summary";

/** Answers queries with the plugins that it is given. The added ones win where two could serve. */
export function createEngine<P = Plugin, Shared = unknown>(
  { plugins: builtIn, identify }: BuiltIn,
  added: readonly Plugin[] = [],
  { interactive, resolve, sourceRoot }: EngineOptions = {},
): Engine<P, Shared> {
  const plugins = register(builtIn, added);
  const openInputs = interactive ? keeping(open) : open;

  function exporterOf(query: Query): Exporter | undefined {
    const reducer = plugins.reducers.find(({ name }) => name === (query.report ?? USUAL_REPORT));
    const layout = reducer?.exporter?.(query);
    if (layout || query.to === undefined) return layout;
    return named(plugins.exporters, query.to, "output format");
  }

  function reportOf(groups: InputSource[][], given: Query, run: RunOptions): Observable<Report> {
    const sources = groups.flat();
    const { onWarning = () => {}, spell = asOption } = run;
    const reducer = named(plugins.reducers, given.report ?? USUAL_REPORT, "report");
    const options = optionsOf(plugins, reducer);
    // Whatever takes the name of the source root's folder takes a root too.
    const query = {
      ...checkedQuery(given, options, reducer.name),
      ...(sourceRoot && { sourceRoot }),
    } as Query;
    const exporter = exporterOf(query);
    const offered = plugins.operators.filter((each) => isOffered(each, reducer));
    const asked = offered.filter((each) => isAskedFor(each, given));
    const needs = sourceNeedsOf(reducer.needs?.(query, exporter), asked, query);
    const operators = offered.filter(
      (each) => asked.includes(each) || each.adds?.some((label) => needs.labels?.includes(label)),
    );
    const verdict = givesVerdict(reducer, query);
    const filters = createFilters(operators, query, given, { onWarning, spell, verdict });
    // Nothing says what an added plugin does with a heap.
    const strings = [reducer, ...operators].some((each) => added.includes(each));
    const allowsShapes = operators.every((each) => each.needs?.(query).shapes);
    const context: ReportContext = {
      sources,
      groups,
      events({ ...wanted } = {}) {
        const opener = wanted.importer ? openWith(wanted.importer) : openInputs;
        const shapes = allowsShapes && wanted.shapes && !wanted.before;
        const all = opener(wanted.sources ?? sources, plugins, query, {
          ...run,
          resolve,
          identify,
          needs: { ...needs, strings, shapes, inputs: sources },
        });
        if (wanted.unfiltered) return all;
        const reading = query.section === undefined ? all : pickSection(all, String(query.section));
        return withCaptures(reading.pipe(wanted.before ?? identity, filters(wanted)), {
          get captures() {
            return reading.captures;
          },
          keepsSections: true,
        });
      },
      filters: describeFilters(operators, query),
      // Nothing says that the values of an added plugin's options are fit to hand on.
      madeWith: madeWith(
        groups,
        query,
        options.filter(({ plugin }) => !added.includes(plugin as Plugin)),
      ),
      exporter,
      forPeople: exporter?.forPeople ?? false,
      lazy: interactive,
      onWarning,
      spell,
    };
    return defer(() => reducer.report(query, context)).pipe(
      tap<Report>(assertReport),
      throwIfEmpty(() => new Error("it gave no report")),
      catchError((error: unknown) => {
        throw blamed(error, "reducer", reducer);
      }),
    );
  }

  function run(sources: Inputs, query: Query = {}, options: RunOptions = {}): Observable<Report> {
    const groups = [sources].flat().map((each) => [each].flat());
    return defer(() => reportOf(groups, query, options)).pipe(
      catchError((error: unknown) => {
        throw options.spell ? respelled(error, options.spell) : error;
      }),
    );
  }

  return {
    ...plugins,
    exporterOf,
    optionsOf: (report) => optionsOf(plugins, named(plugins.reducers, report, "report")),
    run: run as Engine<P, Shared>["run"],
  };
}

function madeWith(groups: InputSource[][], query: Query, options: DeclaredOption[]): MadeWith {
  const told = options.filter(
    ({ name, group, value, private: isPrivate }) =>
      (group === "input" || group === "filters") && !isPrivate && (query[name] ?? value) !== value,
  );
  return {
    inputs: groups.map((group) => group.filter((each) => typeof each === "string")),
    flags: Object.fromEntries(told.map(({ name }) => [name, query[name]])),
    files: told.flatMap(({ name, type }) => (type === "file" ? String(query[name]) : [])),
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
