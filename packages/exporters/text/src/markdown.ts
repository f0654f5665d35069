import {
  encodeText,
  type Exporter,
  printable,
  type Report,
  type Sections,
  type Table,
  type Tree,
} from "@profpipe/core";
import { type Grid, gridOf, isNumeric } from "./grid.js";
import { outlineOf } from "./outline.js";

const TREE_LEVELS = 20;

/**
 * Writes a report as GitHub-flavoured Markdown, fit for a pull request. Names are set as code, so
 * none of them becomes markup, a link or a mention.
 */
export function markdown(): Exporter<Table | Tree | Sections> {
  return {
    apiVersion: 1,
    name: "markdown",
    forPeople: true,
    description: "Tables and trees for a pull request",
    accepts: ["table", "tree", "sections"],
    extensions: [".md"],
    repeatable: true,
    export: (report) => encodeText(linesOf(report)),
  };
}

function* linesOf(report: Report): Iterable<string> {
  let level = "###";
  for (const { heading, summary, caveats, body, footer } of outlineOf(report)) {
    if (heading) yield `${level} ${escape(heading)}\n\n`;
    level = "####";
    const headline = summary.map(
      ({ title, value }) => `${escape(title)}: **${escape(value.trim())}**`,
    );
    if (headline.length > 0) yield `${headline.join(", ")}\n\n`;
    for (const caveat of caveats) yield `${escape(caveat)}\n\n`;
    if (body) yield* tableOf(gridOf(body, TREE_LEVELS));
    if (footer) yield `${footer}\n\n`;
  }
  // Indented, since no text can close such a block.
  if (report.next?.length)
    yield `#### Next\n\n${report.next.map((line) => `    ${printable(line)}\n`).join("")}\n`;
}

function* tableOf(grid: Grid): Iterable<string> {
  const { columns } = grid;
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |\n`;
  yield line(columns.map(({ title }) => escape(title)));
  yield line(columns.map((column) => (isNumeric(column) ? "---:" : "---")));
  for (const { cells, branches } of grid.rows()) {
    yield line(
      columns.map((column, i) => {
        if (isNumeric(column)) return escape(cells[i]);
        return (column.kind === "name" ? branches.replaceAll(" ", "&nbsp;") : "") + code(cells[i]);
      }),
    );
  }
  yield "\n";
}

function code(text: string): string {
  // Renderers disagree about a backslash before a pipe in a code span, and some end the cell there.
  if (text.trim() === "" || text.includes("\\|")) return escape(text);
  let fence = "`";
  for (const [run] of text.matchAll(/`+/g)) if (run.length >= fence.length) fence = `${run}\``;
  const padding = /^[` ]|[` ]$/.test(text) ? " " : "";
  return fence + padding + text.replaceAll("|", "\\|") + padding + fence;
}

const ENTITIES: Readonly<Record<string, string | undefined>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  // A word joiner keeps a host from reading a mention.
  "@": "@&#8288;",
};

function escape(text: string): string {
  return text.replace(/[&<>@\\`*_[\]|~#$]/g, (mark) => ENTITIES[mark] ?? `\\${mark}`);
}
