import type { Plugin } from "@profpipe/core";
import { callers } from "./callers.js";
import { convert } from "./convert.js";
import { diff } from "./diff.js";
import { filters } from "./filters/filters.js";
import { retained, why } from "./heap.js";
import { info } from "./info.js";
import { leaks } from "./leaks.js";
import { ledger } from "./ledger.js";
import { source } from "./source.js";
import { summary } from "./summary.js";
import { timeline } from "./timeline.js";
import { top } from "./top.js";
import { tree } from "./tree.js";
import { trend } from "./trend.js";

export { check } from "./check.js";
export type { Filters } from "./filters/filters.js";
export { savedBaseline } from "./saved-baseline.js";

const REPORTS: [
  typeof summary,
  typeof info,
  typeof top,
  typeof tree,
  typeof source,
  typeof callers,
  typeof timeline,
  typeof retained,
  typeof why,
  typeof leaks,
  typeof ledger,
  typeof convert,
  typeof diff,
  typeof trend,
] = [
  summary,
  info,
  top,
  tree,
  source,
  callers,
  timeline,
  retained,
  why,
  leaks,
  ledger,
  convert,
  diff,
  trend,
];

export type BuiltInReport = (typeof REPORTS)[number];

/** The filters, and every report but `check`, which a page has no use for. */
export function reports(): Plugin[] {
  return [...filters, ...REPORTS];
}
