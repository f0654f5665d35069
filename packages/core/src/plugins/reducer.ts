import type { Observable } from "rxjs";
import type { ProfileEvent } from "../events/event.js";
import type { CaptureSource, Warning } from "../events/origin.js";
import type { InputSource } from "../io/source.js";
import type { Report } from "../reports/report.js";
import type { Exporter } from "./exporter.js";
import type { Query, QueryOptions } from "./query.js";

/**
 * Offers a report to queries, and so to the command line, where it becomes a command.
 *
 * @example Gives the command `profpipe threads FILE`.
 * ```ts
 * const threads: ReducerPlugin = {
 *   apiVersion: 1,
 *   name: "threads",
 *   report(query, context) {
 *     const from = context.events();
 *     return from.pipe(flat({ by: "thread", from }));
 *   },
 * };
 * ```
 */
export interface ReducerPlugin<Q extends object = Query> {
  readonly apiVersion: 1;
  readonly name: string;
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
   * the added ones and those that pick `objects`. Every report takes `from` and `until`.
   */
  readonly filters?: "objects" | "none";
  /** True when a folder of recorded heap dumps stands for those of every thread, not only the first. */
  readonly everyThread?: boolean;
  report(query: Q, context: ReportContext): Observable<Report>;
}

export interface ReportContext {
  readonly sources: readonly InputSource[];
  /** The same sources as they were named: the files of one folder stay together. */
  readonly groups: readonly (readonly InputSource[])[];
  /** The events of the sources, behind the query's operators. Pass the result on as `from`. */
  readonly events: (needs?: EventNeeds) => Observable<ProfileEvent> & CaptureSource;
  /** Names the operators in effect, as flags, less those that only scale the values. */
  readonly filters: readonly string[];
  /** What the query asks the report to be written with, if it says. */
  readonly exporter: Exporter | undefined;
  /** True when a person will read the report, who wants the top of it and not every row. */
  readonly forPeople: boolean;
  /** True when only a part of a tree will be looked at, so that nodes are best made on demand. */
  readonly lazy?: boolean;
  readonly onWarning: (warning: Warning) => void;
}

export interface EventNeeds {
  /** In place of all the sources. */
  readonly sources?: readonly InputSource[];
  /**
   * True when the report shows stacks. A heap then gets those of its owners, and other data without
   * stacks those that its types imply. By default, when the query's `by` names frames.
   */
  readonly stacks?: boolean | ((first: ProfileEvent | undefined) => boolean);
  /** Values that the operators get in place of the query's. */
  readonly overrides?: Query;
  /** See {@link OperatorContext.strict}. */
  readonly strict?: boolean;
  /** True for each of two runs that are compared, where a pattern need match in only one. */
  readonly compared?: boolean;
}
