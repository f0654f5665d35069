import type { Exporter, Reading, Report } from "@profpipe/core";
import type { Observable } from "rxjs";
import type { Session } from "../session.js";
import type { StyleFlags } from "./flag.js";

/** What the command would have shown without a style. */
export type Shape = "table" | "tree";

/** The reducers that feed a layout, and the layout. */
export interface Style {
  /** The report flags that it obeys. Any other is refused rather than ignored. */
  readonly flags: readonly (keyof StyleFlags)[];
  /** The values of `--sort` that it knows. */
  readonly sorts?: readonly string[];
  reduce(session: Session<StyleFlags>, events: Reading, shape: Shape): Observable<Report>;
  layout(flags: StyleFlags, report: Report): Exporter;
}
