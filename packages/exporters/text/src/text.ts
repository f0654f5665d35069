import {
  encodeText,
  type Exporter,
  printable,
  type Report,
  type Sections,
  type Table,
  type Tree,
} from "@profpipe/core";
import { alignedLines, type Paint, type Style } from "./columns.js";
import { gridOf } from "./grid.js";
import { outlineOf } from "./outline.js";

export interface TextOptions {
  /** Cuts names and paths so that rows fit this many columns. By default nothing is cut. */
  readonly width?: number;
  /** Uses a terminal's colours. Off by default. */
  readonly color?: boolean;
}

const CODES: Readonly<Record<Style, number>> = { bold: 1, dim: 2, red: 31, green: 32 };

/** A tree's indentation takes at most about a quarter of the width. */
const COLUMNS_PER_LEVEL = 8;
const MOST_LEVELS = 20;

/**
 * Writes a report for people: aligned columns, units, percentages and `file:line`. Control
 * characters in names are spelled out.
 *
 * @example
 * ```ts
 * await write(events.pipe(flat()), text({ width: process.stdout.columns }), process.stdout);
 * ```
 */
export function text(defaults: TextOptions = {}): Exporter<Table | Tree | Sections> {
  return {
    apiVersion: 1,
    name: "text",
    forPeople: true,
    description: "Tables and trees for people",
    accepts: ["table", "tree", "sections"],
    extensions: [".txt"],
    repeatable: true,
    options: {
      width: {
        type: "number",
        description: "fit text to this many columns",
        value: defaults.width,
      },
      color: { type: "flag", description: "colour text", value: defaults.color },
    },
    export(report, options) {
      const paint: Paint = options.flag("color") ? withColor : (plain) => plain;
      return encodeText(linesOf(report, options.number("width") || Infinity, paint));
    },
  };
}

function withColor(plain: string, style: Style | undefined): string {
  return style === undefined || plain === "" ? plain : `\x1b[${CODES[style]}m${plain}\x1b[0m`;
}

function* linesOf(report: Report, width: number, paint: Paint): Iterable<string> {
  const levels = Math.max(2, Math.min(MOST_LEVELS, Math.floor(width / COLUMNS_PER_LEVEL)));
  let gap = "";
  for (const { heading, summary, caveats, body, footer } of outlineOf(report)) {
    const headline = summary.map(({ title, value }) => `${title}: ${value}`);
    const header = [paint(heading ?? "", "bold"), ...wrap(headline, width), ...caveats].filter(
      Boolean,
    );
    if (header.length > 0) yield `${gap}${header.join("\n")}\n`;
    if (header.length > 0) gap = "\n";
    if (body) {
      yield gap;
      yield* alignedLines(gridOf(body, levels), width, paint);
      gap = "\n";
    }
    if (footer) yield `${paint(footer, "dim")}\n`;
  }
  if (report.next?.length) yield `\n${paint("Next", "bold")}\n`;
  for (const command of report.next ?? []) yield `  ${printable(command)}\n`;
}

function wrap(items: readonly string[], width: number): string[] {
  const lines: string[] = [];
  for (const item of items) {
    const joined = `${lines.at(-1)}   ${item}`;
    if (lines.length > 0 && joined.length <= width) lines[lines.length - 1] = joined;
    else lines.push(item);
  }
  return lines;
}
