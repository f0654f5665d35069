import {
  groupingOf,
  perSection,
  ProfpipeError,
  type Reducer,
  type Report,
  type Sections,
  type Table,
  type Tree,
} from "@profpipe/core";
import { fanOut, parseThreshold, type Threshold } from "@profpipe/core/internal";
import { juliaLayout, type JuliaLayoutOptions } from "@profpipe/exporter-layouts";
import { flat } from "@profpipe/reducer-flat";
import { foldedTree } from "@profpipe/reducer-recursion";
import { tree } from "@profpipe/reducer-tree";
import { forkJoin, map } from "rxjs";
import { foldModeOf, UNFOLDED } from "../tree-query.js";
import { grouped } from "./groups.js";
import type { Style, StyleQuery } from "./style.js";

type Weight = Parameters<Threshold>[0];

const SORTED_BY: Readonly<Record<string, JuliaLayoutOptions["sortedBy"]>> = {
  location: "filefuncline",
  total: "count",
  count: "count",
  self: "overhead",
  flat: "flat_count",
};

export const julia: Style = {
  options: ["metric", "by", "sort", "min", "inverted"],
  sorts: Object.keys(SORTED_BY),
  report(query, { events, spell }) {
    const { labels } = groupingOf(query.by);
    if (labels.length > 2) {
      throw new ProfpipeError("usage", `${spell("style", "julia")} groups by two labels at most`);
    }
    const isTree = query.report === "tree" || query.report === "convert";
    const foldsLater = isTree ? foldModeOf(query) : undefined;
    // Julia prints what it recorded.
    const overrides = { estimate: query.estimate ?? false, ...(foldsLater && UNFOLDED) };
    const groups = perSection(() => grouped(labels, profile(query, isTree)));
    return events({ stacks: false, overrides }).pipe(groups);
  },
  layout: ({ sort = "", min, maxDepth, noiseFloor }) => ({
    ...juliaLayout(),
    // A share of the total is a count only once the report is there.
    export(report: Table | Tree | Sections, options) {
      const minCount = min === undefined ? min : parseThreshold(min)(weightOf(report));
      const sortedBy = SORTED_BY[sort];
      return juliaLayout({ sortedBy, minCount, maxDepth, noiseFloor }).export(report, options);
    },
  }),
};

/** The table or tree, with the table by state that utilization is read from. */
function profile(query: StyleQuery, isTree: boolean): Reducer<Report> {
  const { metric, internal, inverted } = query;
  const options = { by: groupingOf(query.by).frames ?? "frame", metric };
  const mode = foldModeOf(query);
  const ofTree = mode ? foldedTree({ ...options, mode, internal }) : tree({ ...options, inverted });
  const main: Reducer<Report> = isTree ? ofTree : flat({ ...options, sort: "none" });
  return fanOut((events) =>
    forkJoin([main(events), events.pipe(flat({ by: "state", metric, optionalLabels: true }))]).pipe(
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
