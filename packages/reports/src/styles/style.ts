import type { Exporter, Report, ReportContext } from "@profpipe/core";
import type { Observable } from "rxjs";
import type { TreeQuery } from "../tree-query.js";

/** The options of the reports that have `style`. */
export interface StyleQuery extends TreeQuery {
  readonly report?: string;
  readonly style?: string;
  readonly lenient?: boolean;
}

/** The reducers that feed a layout, and the layout. */
export interface Style {
  /** The report's options that it obeys. Any other is refused rather than ignored. */
  readonly options: readonly (keyof StyleQuery)[];
  /** The values of `sort` that it knows. */
  readonly sorts?: readonly string[];
  report(query: StyleQuery, context: ReportContext): Observable<Report>;
  layout(query: StyleQuery): Exporter;
}
