import {
  type Capture,
  capturesOf,
  encodeText,
  type Exporter,
  type Report,
  type Sections,
  type Table,
  type Tree,
  type TreeNode,
} from "@profpipe/core";

/** Rises only if a property changes its meaning or goes. Properties may be added at any time. */
const SCHEMA = 1;

/** They say how to print a report, which a program that reads JSON decides for itself. */
const PRESENTATION = new Set(["columns", "summary"]);

/**
 * Writes a report as JSON, with exact numbers and a `schema` version. Each report is one line, so
 * a stream of reports is JSON Lines.
 */
export function json(): Exporter<Table | Tree | Sections> {
  return {
    apiVersion: 1,
    name: "json",
    description: "Exact numbers for programs",
    accepts: ["table", "tree", "sections"],
    extensions: [".json"],
    repeatable: true,
    export: (report) => encodeText(documentOf(report)),
  };
}

function* documentOf(report: Report): Iterable<string> {
  const captures = report.captures ?? capturesOf(report.origins);
  yield* objectOf({ schema: SCHEMA, ...report, ...(captures.length > 0 && { captures }) });
  yield "\n";
}

function* objectOf(report: object): Iterable<string> {
  let separator = "{";
  for (const [key, value] of Object.entries(report) as [string, unknown][]) {
    if (value === undefined || PRESENTATION.has(key)) continue;
    yield `${separator}${stringify(key)}:`;
    separator = ",";
    if (key === "root") yield* treeOf(value as TreeNode);
    else if (key === "sections" || key === "related") yield* listOf(value as Report[], objectOf);
    else if (key === "captures" && Array.isArray(value))
      // Gauges have thousands of readings, which `timeline` gives.
      yield* listOf(value as Capture[], (each) => [stringify({ ...each, gauges: undefined })]);
    else if (Array.isArray(value)) yield* listOf(value, (item) => [stringify(item)]);
    else yield stringify(value);
  }
  yield "}";
}

function* listOf<T>(items: readonly T[], write: (item: T) => Iterable<string>): Iterable<string> {
  yield "[";
  for (let i = 0; i < items.length; i++) {
    if (i > 0) yield ",";
    yield* write(items[i]);
  }
  yield "]";
}

// By hand, because JSON.stringify recurses and a tree can be a million deep.
function* treeOf(root: TreeNode): Iterable<string> {
  const pending: (TreeNode | string)[] = [root];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next === "string") {
      yield next;
      continue;
    }
    const { children, ...fields } = next;
    yield `${stringify(fields).slice(0, -1)},"children":[`;
    pending.push("]}");
    for (let i = children.length - 1; i >= 0; i--) {
      pending.push(children[i]);
      if (i > 0) pending.push(",");
    }
  }
}

/** JSON allows the C1 controls raw, but a terminal would obey them. */
function stringify(value: unknown): string {
  return JSON.stringify(value ?? null).replace(
    /[\x7f-\x9f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}
