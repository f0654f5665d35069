import { ProfpipeError, type ReducerPlugin } from "@profpipe/core";
import { notAmong } from "../errors.js";
import { text } from "../options.js";
import { julia } from "./julia.js";
import { hashlink, heapstat, luau, zig } from "./simple.js";
import type { Style, StyleQuery } from "./style.js";

const STYLES: Readonly<Record<string, Style>> = { heapstat, luau, hashlink, julia, zig };

/** The styles that each report offers. */
const CHOICES = new Map<unknown, string[]>([
  ["summary", Object.keys(STYLES)],
  ["top", Object.keys(STYLES)],
  ["convert", Object.keys(STYLES)],
  ["tree", ["julia"]],
  ["ledger", ["zig"]],
]);

const REPORT_OPTIONS = ["metric", "by", "sort", "limit", "min", "inverted"] as const;

/** What the imitated tools call our sort keys. */
const SORT_ALIASES = new Map([
  ["filefuncline", "location"],
  ["overhead", "self"],
  ["count", "total"],
  ["flat_count", "flat"],
  ["size", "self"],
]);

/** Gives a report that has styles the option `style`, and teaches its `sort` the other tools' words. */
export function withStyles(plugin: ReducerPlugin<StyleQuery>): ReducerPlugin {
  const choices = CHOICES.get(plugin.name);
  if (!choices) return plugin;
  const sort = plugin.options?.sort;
  const parse = (key: string): string =>
    sort?.choices?.includes(key) ? key : (SORT_ALIASES.get(key) ?? key);
  const style = text("<tool>", "print as this tool does", { choices });
  return {
    ...plugin,
    options: { ...plugin.options, ...(sort && { sort: { ...sort, parse } }), style },
    report(query, context) {
      const chosen = styleOf(query);
      if (chosen) checkOptions(query, chosen);
      return (chosen ?? plugin).report(query, context);
    },
  };
}

/** On another report, `style` is some plugin's own option. */
export function styleOf({ report = "summary", style = "" }: StyleQuery): Style | undefined {
  return CHOICES.get(report)?.includes(style) ? STYLES[style] : undefined;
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
