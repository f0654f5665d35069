import { groupingOf, NONE, type Place, type Report } from "@profpipe/core";
import { map, type MonoTypeOperatorFunction } from "rxjs";
import type { Filters } from "../operators.js";
import type { View } from "../options.js";
import { withNotes } from "./idle-meter.js";

/** Says what the nameless row is, where it leads a table. */
export function explainNone(query: View & Filters): MonoTypeOperatorFunction<Report> {
  return map((report) => {
    const leader = report.kind === "table" ? (report.rows.at(0) as Place | undefined) : undefined;
    return leader?.name === NONE ? withNotes(report, meaningOf(query, report)) : report;
  });
}

function meaningOf({ by, own, show, hide, internal }: View & Filters, { origins }: Report): string {
  const { frames, labels } = groupingOf(by ?? (origins.at(0)?.hasStacks ? "function" : "type"));
  if (!frames) return `${NONE} is what has no ${labels.join(" or ")}.`;
  if (frames === "file") return `${NONE} is what has no file, such as the runtime's own work.`;
  if (own)
    return `${NONE} has no frame of your own code, such as the runtime's own work; without --own it has names.`;
  if (show ?? hide) return `${NONE} has no frame that the filters leave.`;
  return internal
    ? `${NONE} was recorded without a stack.`
    : `${NONE} has no frames to show; --internal shows the runtime's own.`;
}
