import {
  encodeText,
  type Exporter,
  type Options,
  type Origin,
  ProfpipeError,
  type Report,
  type Table,
} from "@profpipe/core";

type LayoutSpec<R extends Report> = Pick<
  Exporter<R>,
  "name" | "description" | "accepts" | "collect" | "options"
>;

/** An exporter that writes the lines of `linesOf`. */
export function createLayout<R extends Report>(
  spec: LayoutSpec<R>,
  linesOf: (report: R, options: Options) => Iterable<string>,
): Exporter<R> {
  function* piecesOf(report: R, options: Options): Iterable<string> {
    for (const line of linesOf(report, options)) yield `${line}\n`;
  }
  return {
    apiVersion: 1,
    ...spec,
    export: (report, options) => encodeText(piecesOf(report, options)),
  };
}

/** Where a report's events came from or, if there were none, would have. */
export function originsOf({ origins, captures = [] }: Report): readonly Origin[] {
  return origins.length > 0 ? origins : captures.map(({ origin }) => origin);
}

/** The error for a report that a layout cannot show. */
export function misfit(layout: string, needs: string, report: Report): ProfpipeError {
  const origin = originsOf(report).at(0);
  const found = origin ? `, which this ${origin.format} report does not have` : "";
  return new ProfpipeError("usage", `the ${layout} layout needs ${needs}${found}`, {
    source: origin?.source,
  });
}

/** The rows of a flat table, as far as layouts read them. */
export interface WeightRow {
  readonly name: string;
  readonly labels?: Readonly<Record<string, string | number | null>>;
  readonly self: number;
  readonly count?: number;
}

/** The rows of the table that goes by this one label: the report itself, or a related one. */
export function rowsBy(report: Report, label: string): readonly WeightRow[] | undefined {
  const table = [report, ...(report.related ?? [])].find((each): each is Table<WeightRow> => {
    const row = each.kind === "table" ? (each.rows.at(0) as Partial<WeightRow>) : undefined;
    return row?.self !== undefined && Object.keys(row.labels ?? {}).join() === label;
  });
  return table?.rows;
}
