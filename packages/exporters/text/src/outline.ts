import {
  caveatsOf,
  formatValue,
  printable,
  type Report,
  type Table,
  type Tree,
  type TreeNode,
} from "@profpipe/core";
import { formatField } from "./grid.js";

/** One report or section, as the parts that every layout shows. The text is printable. */
export interface Block {
  readonly heading: string | undefined;
  readonly summary: readonly { readonly title: string; readonly value: string }[];
  readonly caveats: readonly string[];
  /** Absent when there are no rows. */
  readonly body: Table | Tree | undefined;
  readonly footer: string | undefined;
}

/** A report, its sections and its related reports, in reading order. */
export function* outlineOf(top: Report): Iterable<Block> {
  const said = new Set<string>();
  const pending = [top];
  for (let report = pending.pop(); report; report = pending.pop()) {
    const caveats = caveatsOf(report).filter((caveat) => !said.has(caveat));
    caveats.forEach((caveat) => said.add(caveat));
    const heading = [report === top ? sourcesOf(report) : undefined, report.name].filter(Boolean);
    const hasBody = report.kind === "tree" || (report.kind === "table" && report.rows.length > 0);
    yield {
      heading: heading.length > 0 ? printable(heading.join(": ")) : undefined,
      summary: summaryOf(report),
      caveats: caveats.map(printable),
      body: hasBody ? (report as Table | Tree) : undefined,
      footer: footerOf(report),
    };
    const inner = [
      ...(report.kind === "sections" ? report.sections : []),
      ...(report.related ?? []),
    ];
    for (const next of inner.reverse()) pending.push(next);
  }
}

const MOST_SOURCES = 3;

function sourcesOf({ captures, origins }: Report): string | undefined {
  const all = captures?.map(({ origin }) => origin) ?? origins;
  const sources = [...new Set(all.map(({ source }) => source))];
  if (sources.length === 0) return undefined;
  const formats = [...new Set(all.map(({ format }) => format))].join(", ");
  const names =
    sources.length > MOST_SOURCES
      ? `${sources[0]} and ${formatValue(sources.length - 1, "count")} more`
      : sources.join(", ");
  return `${names} (${formats})`;
}

function summaryOf(report: Report): Block["summary"] {
  return (report.summary ?? [])
    .map((field) => ({
      title: printable(field.title),
      value: printable(formatField(report, field)),
    }))
    .filter(({ value }) => value !== "");
}

function footerOf(report: Report): string | undefined {
  if (report.kind === "tree") return leftOut(omittedFrom(report.root), "branch", "branches");
  if (report.kind !== "table") return undefined;
  if (report.omitted) return leftOut(report.omitted, "row", "rows");
  return report.rows.length === 0 && report.columns.length > 0 ? "(no rows)" : undefined;
}

function leftOut(count: number, one: string, many: string): string | undefined {
  if (count === 0) return undefined;
  return `… ${formatValue(count, "count")} more ${count === 1 ? one : many}`;
}

function omittedFrom(root: TreeNode): number {
  let omitted = 0;
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    omitted += node.omitted ?? 0;
    for (const child of node.children) pending.push(child);
  }
  return omitted;
}
