import {
  type CaptureSource,
  groupingOf,
  type ProfileEvent,
  ProfpipeError,
  type Reducer,
  type Report,
} from "@profpipe/core";
import { juliaLayout, type JuliaLayoutOptions } from "@profpipe/exporter-layouts";
import { flat } from "@profpipe/reducer-flat";
import { foldedTree } from "@profpipe/reducer-recursion";
import { tree } from "@profpipe/reducer-tree";
import { connect, forkJoin, map } from "rxjs";
import type { Weight } from "../flags/threshold.js";
import { filters } from "../pipeline/filters.js";
import { perSection } from "../pipeline/sections.js";
import type { StyleFlags } from "./flag.js";
import { grouped } from "./groups.js";
import type { Shape, Style } from "./style.js";

const SORTED_BY = new Map<string | undefined, JuliaLayoutOptions["sortedBy"]>([
  ["location", "filefuncline"],
  ["total", "count"],
  ["count", "count"],
  ["self", "overhead"],
  ["flat", "flat_count"],
]);

export const julia: Style = {
  flags: ["metric", "by", "sort", "min", "inverted"],
  sorts: ["location", "total", "count", "self", "flat"],
  reduce(session, events, shape) {
    const { flags } = session;
    const { labels } = groupingOf(flags.by);
    if (labels.length > 2) {
      throw new ProfpipeError("usage", "--style julia groups by two labels at most");
    }
    const foldsLater = foldModeOf(flags, shape) !== undefined;
    return events.pipe(
      filters(session, { stacks: false, foldsLater }),
      perSection(events, (from) => grouped(labels, () => profile(flags, shape, from))),
    );
  },
  layout: ({ sort, min, maxDepth, noiseFloor }, report) =>
    juliaLayout({
      sortedBy: SORTED_BY.get(sort),
      minCount: min?.(weightOf(report)),
      maxDepth,
      noiseFloor,
    }),
};

/** The mode, when it is the tree that folds. Otherwise the filters do. */
function foldModeOf(
  { recursion, inverted }: StyleFlags,
  shape: Shape,
): "flat" | "flatc" | undefined {
  if (shape !== "tree" || inverted) return undefined;
  return recursion === "flat" || recursion === "flatc" ? recursion : undefined;
}

/** The table or tree, with the table by state that utilization is read from. */
function profile(flags: StyleFlags, shape: Shape, from?: CaptureSource): Reducer<Report> {
  const { metric, internal, inverted } = flags;
  const options = { by: groupingOf(flags.by).frames ?? "frame", metric, from };
  const mode = foldModeOf(flags, shape);
  const ofTree = mode ? foldedTree({ ...options, mode, internal }) : tree({ ...options, inverted });
  const main: Reducer<Report> = shape === "tree" ? ofTree : flat({ ...options, sort: "none" });
  return connect<ProfileEvent, ReturnType<Reducer<Report>>>((events) =>
    forkJoin([events.pipe(main), events.pipe(flat({ by: "state", metric, from }))]).pipe(
      map(([report, states]) => ({ ...report, related: [states] })),
    ),
  );
}

function weightOf(report: Report): Weight {
  if (report.kind !== "sections") return report as Report & Weight;
  const parts = report.sections.map(weightOf);
  const { metric = "count", unit = "count" } = parts.at(0) ?? {};
  return { metric, unit, total: parts.reduce((sum, { total }) => sum + total, 0) };
}
