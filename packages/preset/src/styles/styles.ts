import { type Exporter, ProfpipeError, type Query, type ReducerPlugin } from "@profpipe/core";
import { notAmong } from "../errors.js";
import { text } from "../options.js";
import { julia } from "./julia.js";
import { hashlink, heapstat, luau, zig } from "./simple.js";
import type { Shape, Style, StyleQuery } from "./style.js";

const STYLES = new Map<unknown, Style>(Object.entries({ heapstat, luau, hashlink, julia, zig }));

const REPORT_OPTIONS = ["metric", "by", "sort", "limit", "min", "inverted"] as const;

/** What the imitated tools call our sort keys. */
const SORT_ALIASES = new Map([
  ["filefuncline", "location"],
  ["overhead", "self"],
  ["count", "total"],
  ["flat_count", "flat"],
  ["size", "self"],
]);

/** Gives a report the option `style`, and teaches its `sort` the other tools' words. */
export function withStyles(
  plugin: ReducerPlugin<StyleQuery>,
  shape: Shape = "table",
  choices: readonly string[] = [...STYLES.keys()] as string[],
): ReducerPlugin<StyleQuery> {
  const sort = plugin.options?.sort;
  const parse = (key: string): string =>
    sort?.choices?.includes(key) ? key : (SORT_ALIASES.get(key) ?? key);
  const style = text("<tool>", "print as this tool does", { choices });
  return {
    ...plugin,
    options: { ...plugin.options, ...(sort && { sort: { ...sort, parse } }), style },
    report(query, context) {
      const chosen = STYLES.get(query.style);
      if (!chosen) return plugin.report(query, context);
      checkOptions(query, chosen);
      return chosen.report(query, context, shape);
    },
  };
}

export function layoutOf(query: Query): Exporter | undefined {
  return STYLES.get(query.style)?.layout(query);
}

function checkOptions(query: StyleQuery, { options, sorts }: Style): void {
  for (const key of REPORT_OPTIONS) {
    if (query[key] === undefined || options.includes(key)) continue;
    throw new ProfpipeError("usage", `--${key} does not apply to --style ${query.style}`);
  }
  if (query.sort !== undefined && sorts?.includes(query.sort) === false) {
    throw notAmong(sorts, `--style ${query.style} cannot sort by ${query.sort}`);
  }
}
