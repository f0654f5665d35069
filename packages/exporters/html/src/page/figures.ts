import { formatValue } from "@profpipe/core";

export function formatCount(count: number, noun: string): string {
  return `${formatValue(count, "count")} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatShare(value: number, whole: number): string {
  if (whole === 0) return "";
  const share = value / whole;
  return share > 0 && share < 0.0005 ? "<0.1%" : formatValue(share, "ratio");
}

export function formatChange(change: number, unit: string): string {
  return (change > 0 ? "+" : "") + formatValue(change, unit);
}

/** A change as a percentage of what was there before or, from tenfold on, as a factor. */
export function formatGrowth(before: number, after: number): string {
  if (before === after) return "";
  if (before === 0) return "new";
  if (after === 0) return "gone";
  const factor = after / before;
  if (factor >= 10) return `×${formatValue(Math.round(factor), "count")}`;
  return formatChange((after - before) / Math.abs(before), "ratio");
}

/** The class that colours a change. */
export function trendOf(change: number): string {
  if (change === 0) return "same";
  return change > 0 ? "grew" : "shrank";
}
