import type { MonoTypeOperatorFunction, Observable } from "rxjs";
import type { ProfileEvent } from "../events/event.js";
import type { Warning } from "../events/origin.js";
import type { Reading } from "../events/reading.js";
import type { InputSource } from "../io/source.js";
import type { MadeWith, Report } from "../reports/report.js";
import type { Spell } from "../wording.js";
import type { Exporter } from "./exporter.js";
import type { Importer } from "./importer.js";
import type { Query, QueryOptions } from "./query.js";
import type { SourceNeeds } from "./needs.js";

/**
 * Offers a report to queries, and so to the command line, where it becomes a command.
 *
 * @example Gives the command `profpipe threads FILE`.
 * ```ts
 * const threads: ReducerPlugin = {
 *   apiVersion: 1,
 *   name: "threads",
 *   report: (query, context) => context.events().pipe(flat({ by: "thread" })),
 * };
 * ```
 */
export interface ReducerPlugin<
  Q extends object = Query,
  R extends Report = Report,
  Name extends string = string,
> {
  readonly apiVersion: 1;
  readonly name: Name;
  /** One line on what it reports. */
  readonly description?: string;
  /** More than that, for its own help. */
  readonly details?: string;
  /** Command lines without the leading `profpipe`, each with what it is for. */
  readonly examples?: readonly (readonly [line: string, purpose: string])[];
  /** Its sources as help shows them, such as `<before> <after>`. By default, `<file...>`. */
  readonly arguments?: string;
  readonly options?: QueryOptions;
  /**
   * The kinds of report that it can make, the usual one first. By default, all but `stacks`.
   */
  readonly kinds?: readonly Report["kind"][];
  /**
   * Which operators a query for it may use, if not all: `none`, or for a report on a heap's graph
   * those that pick `objects`.
   */
  readonly filters?: "objects" | "none";
  /** True when a folder of recorded heap dumps stands for those of every thread, not only the first. */
  readonly everyThread?: boolean;
  /**
   * True when its report has `passed`, which decides the exit status. The command line then refuses
   * a flag of one value that is given twice. The name of an option means: if a query has that.
   */
  readonly verdict?: boolean | string;
  /** What it needs of a source. `labels` are those beside the query's `by`. By default, every label. */
  needs?(query: Q, exporter?: Exporter): Pick<SourceNeeds, "labels" | "apart" | "oneRun" | "sums">;
  /** A layout of its own for the query, in place of the exporter that `to` names. */
  exporter?(query: Q): Exporter | undefined;
  report(query: Q, context: ReportContext): Observable<Report>;
  /** Never set. It carries `R`, the report that a query without `to` gets, so that `run` can type it. */
  readonly gives?: R;
}

export interface ReportContext {
  readonly sources: readonly InputSource[];
  /** The same sources as they were named: the files of one folder stay together. */
  readonly groups: readonly (readonly InputSource[])[];
  /** The events of the sources, behind the query's operators. */
  readonly events: (needs?: EventNeeds) => Reading;
  /** Names the operators in effect, as flags, less those that only scale the values. */
  readonly filters: readonly string[];
  /** The inputs, and the query's options on input and filters, but for the private ones. */
  readonly madeWith: MadeWith;
  /** What the query asks the report to be written with, if it says. */
  readonly exporter: Exporter | undefined;
  /** True when a person will read the report, who wants the top of it and not every row. */
  readonly forPeople: boolean;
  /** True when only a part of a tree will be looked at, so that nodes are best made on demand. */
  readonly lazy?: boolean;
  readonly onWarning: (warning: Warning) => void;
  /** How a note or a warning is to name an option. */
  readonly spell: Spell;
}

export interface EventNeeds {
  /** In place of all the sources. */
  readonly sources?: readonly InputSource[];
  /** One to try before all the others, whatever `format` says. */
  readonly importer?: Importer;
  /**
   * True when the report shows stacks. A heap then gets those of its owners, and other data without
   * stacks those that its types imply. By default, when the query's `by` names frames.
   */
  readonly stacks?: boolean | ((first: ProfileEvent | undefined) => boolean);
  /** True when it shows no stacks, and takes a heap's objects of one shape as one event. */
  readonly shapes?: boolean;
  /** True for a further input that the query's operators are not meant for. */
  readonly unfiltered?: boolean;
  /** Runs before those operators. */
  readonly before?: MonoTypeOperatorFunction<ProfileEvent>;
  /** Values that the operators get in place of the query's. */
  readonly overrides?: Query;
  /** See {@link OperatorContext.strict}. */
  readonly strict?: boolean;
  /** True for each of two runs that are compared, where a pattern need match in only one. */
  readonly compared?: boolean;
}
