import { formatValue } from "@profpipe/core";
import type { MetricView } from "../data.js";
import { element } from "./dom.js";
import { formatChange, formatGrowth, formatShare, trendOf } from "./figures.js";
import type { Frame } from "./frames.js";
import { type Matches, outermostMatches } from "./search.js";

type Content = (Node | string)[];

export function headline({ name, unit, total, before }: MetricView): Content {
  const figure = element("b", "", formatValue(total, unit));
  if (before === undefined) return [element("span", "muted", `${name} `), figure];
  const growth = formatGrowth(before, total);
  const change = growth ? `${formatChange(total - before, unit)} (${growth})` : "no change";
  const from = element("span", "muted", `${name} ${formatValue(before, unit)} → `);
  return [from, figure, " ", element("b", trendOf(total - before), change)];
}

export function legend({ before, graph }: MetricView): Content {
  const key = (className: string, text: string): Node => element("span", `key ${className}`, text);
  const help = "Click a frame to zoom, or a row to find its frames.";
  if (before !== undefined) {
    const keys = [key("grew", "grew"), key("same", "same"), key("shrank", "shrank")];
    return [...keys, `Width is the larger of before and after. ${help}`];
  }
  if (!graph.width) return [help];
  return [key("shrank", "negative"), `Width ignores the sign. ${help}`];
}

/** How much of the whole passes through the matching functions. */
export function matchSummary(view: MetricView, root: Frame, matches: Matches): string {
  const rows = view.rows.filter(([func]) => matches[func]);
  const frames = outermostMatches(root, matches);
  const isWhole = view.graph.func.every((func) => func >= 0);
  if (rows.length === 0 && frames.length === 0) {
    return view.omitted === 0 ? "No match" : "No match in this page";
  }

  // The table knows one function's total exactly; the picture may have merged some of its frames.
  const isSingle = rows.length === 1 && frames.every(({ func }) => func === rows[0][0]);
  const sum = (figure: "total" | "totalBefore"): number =>
    frames.reduce((all, frame) => all + frame[figure], 0);
  const total = isSingle ? rows[0][2] : sum("total");
  const before = isSingle ? (rows[0][4] ?? 0) : sum("totalBefore");
  const [figure, ratio] =
    view.before === undefined
      ? [formatValue(total, view.unit), formatShare(total, view.total)]
      : [formatChange(total - before, view.unit), formatGrowth(before, total)];
  const isExact = isWhole || (isSingle && view.omitted === 0);
  // What was merged can only add to the figure, unless there are negative values.
  const hedge = view.graph.width ? "about " : "at least ";
  return `Matched: ${isExact ? "" : hedge}${figure}${ratio && ` (${ratio})`}`;
}
