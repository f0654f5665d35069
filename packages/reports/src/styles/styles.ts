import { ProfpipeError, type ReducerPlugin, type ReportContext, type Spell } from "@profpipe/core";
import { notAmong } from "@profpipe/core/internal";
import { text } from "../options.js";
import { julia } from "./julia.js";
import { hashlink, heapstat, luau, zig } from "./simple.js";
import type { Style, StyleQuery } from "./style.js";

const STYLES: Readonly<Record<string, Style>> = { heapstat, luau, hashlink, julia, zig };

export const ALL_STYLES: readonly string[] = Object.keys(STYLES);

export interface Styled {
  readonly style?: string;
}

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
export function withStyles<P extends ReducerPlugin<never>>(
  choices: readonly string[],
  given: P,
): P {
  const plugin = given as ReducerPlugin<StyleQuery>;
  const sort = plugin.options?.sort;
  const parse = (key: string): string =>
    sort?.choices?.includes(key) ? key : (SORT_ALIASES.get(key) ?? key);
  const style = text("<tool>", "print as this tool does", { choices, layout: true });
  const styleOf = ({ style = "" }: StyleQuery): Style | undefined =>
    choices.includes(style) ? STYLES[style] : undefined;
  return {
    ...given,
    options: { ...plugin.options, ...(sort && { sort: { ...sort, parse } }), style },
    exporter: (query: StyleQuery) => styleOf(query)?.layout(query),
    report(query: StyleQuery, context: ReportContext) {
      const chosen = styleOf(query);
      if (chosen) checkOptions(query, chosen, context.spell);
      return (chosen ?? plugin).report(query, context);
    },
  };
}

function checkOptions(query: StyleQuery, { options, sorts }: Style, spell: Spell): void {
  const style = spell("style", query.style);
  for (const key of REPORT_OPTIONS) {
    if (query[key] === undefined || options.includes(key)) continue;
    throw new ProfpipeError("usage", `${spell(key)} does not apply to ${style}`);
  }
  if (query.sort !== undefined && sorts?.includes(query.sort) === false) {
    throw notAmong(sorts, `${style} cannot sort by ${query.sort}`);
  }
}
