import type { Report, Sections, Table } from "@profpipe/core";

/** A report, or one for each section of a file whose sections must not be added together. */
export type PerSection<R extends Report> = R | Sections<R>;

/** As {@link PerSection}, with the `rows` of all sections, each naming its own. They are not in JSON. */
export type WithRows<T extends Table> =
  | T
  | (Sections<T> & {
      readonly rows: readonly (T["rows"][number] & { readonly section?: string })[];
    });

export function withRows<T extends Table>(report: PerSection<T>): WithRows<T> {
  if (report.kind === "table") return report;
  const value = report.sections.flatMap(({ name, rows }) =>
    rows.map((row) => ({ ...row, section: name })),
  );
  return Object.defineProperty({ ...report }, "rows", { value }) as WithRows<T>;
}
