import { type Field, fieldOf, type Report, type TreeNode } from "@profpipe/core";

const KINDS: readonly unknown[] = ["table", "tree", "sections", "stacks"];

/** What an exporter could not rely on in a report or in those inside it, if anything. */
export function findReportFlaw(top: Report): string | undefined {
  const pending = [top];
  for (const report of pending) {
    if (!KINDS.includes((report as Report | null)?.kind)) {
      return `something whose kind is none of ${KINDS.join(", ")}`;
    }
    if (!Array.isArray(report.origins)) return `a ${report.kind} without "origins"`;
    const flaw = fieldsFlaw(report.summary ?? [], [report]) ?? contentFlaw(report);
    if (flaw) return flaw;
    const inner = report.kind === "sections" ? report.sections : [];
    for (const each of [...inner, ...(report.related ?? [])]) pending.push(each);
  }
  return figuresOf(top).some(Number.isNaN) ? "a figure that is NaN" : undefined;
}

function contentFlaw(report: Report): string | undefined {
  const lists = {
    table: ["columns", "rows"],
    tree: ["columns", "root.children"],
    sections: ["sections"],
    stacks: ["metrics", "entries"],
  };
  const missing = lists[report.kind].find((key) => !Array.isArray(fieldOf(report, key)));
  if (missing) return `a ${report.kind} without the list "${missing}"`;
  switch (report.kind) {
    case "table":
      return fieldsFlaw(report.columns, report.rows);
    case "tree": {
      const nodes: TreeNode[] = [report.root];
      for (const { name, children } of nodes) {
        if (!Array.isArray(children)) return `the node "${name}" without the list "children"`;
        for (const child of children as readonly TreeNode[]) nodes.push(child);
      }
      return fieldsFlaw(report.columns, nodes);
    }
    case "stacks":
      return report.entries.every(({ values }) => values.length === report.metrics.length)
        ? undefined
        : "an entry without one value for each metric";
    case "sections":
      return undefined;
  }
}

function fieldsFlaw(fields: readonly Field[], holders: readonly object[]): string | undefined {
  for (const { key, unit } of fields) {
    const values = holders.map((holder) => fieldOf(holder, key));
    const isGiven = (value: unknown): boolean => value !== undefined;
    if (values.length > 0 && !values.some(isGiven)) return `the field "${key}", which nothing has`;
    if (unit !== undefined && values.some((value) => typeof value === "string")) {
      return `text in the field "${key}", which has a unit`;
    }
  }
  return undefined;
}

/** The properties that describe the input, and not what a reducer made of it. */
const NOT_FIGURES = new Set(["origins", "captures", "stack"]);

/** Calls `visit` with each value in a report's own data, once for each object. */
export function walkReport(report: Report, visit: (value: unknown) => void): void {
  const seen = new Set<object>([report]);
  for (const holder of seen) {
    visit(holder);
    for (const [key, value] of Object.entries(holder) as [string, unknown][]) {
      if (NOT_FIGURES.has(key)) continue;
      if (typeof value === "object" && value !== null) seen.add(value);
      else visit(value);
    }
  }
}

/** Every number in a report, sorted: what must not depend on names or on how events arrived. */
export function figuresOf(report: Report): number[] {
  const figures: number[] = [];
  walkReport(report, (value) => typeof value === "number" && figures.push(value));
  return figures.sort((a, b) => a - b);
}
