import { groupingOf, NONE, type Place, type Report, type Spell } from "@profpipe/core";
import { map, type MonoTypeOperatorFunction } from "rxjs";
import type { Filters } from "./filters/filters.js";
import { withNotes } from "./idle-meter.js";
import type { View } from "./options.js";

/** Says what the nameless row is, where it leads a table. */
export function explainNone<R extends Report>(
  query: View & Filters,
  spell: Spell,
): MonoTypeOperatorFunction<R> {
  return map((report) => {
    const leader = report.kind === "table" ? (report.rows.at(0) as Place | undefined) : undefined;
    return leader?.name === NONE ? withNotes(report, meaningOf(query, report, spell)) : report;
  });
}

function meaningOf(
  { by, own, show, hide, internal }: View & Filters,
  { origins }: Report,
  spell: Spell,
): string {
  const { frames, labels } = groupingOf(by ?? (origins.at(0)?.hasStacks ? "function" : "type"));
  if (!frames) return `${NONE} is what has no ${labels.join(" or ")}.`;
  if (frames === "file") return `${NONE} is what has no file, such as the runtime's own work.`;
  if (own)
    return `${NONE} has no frame of your own code, such as the runtime's own work; without ${spell("own")} it has names.`;
  if (show ?? hide) return `${NONE} has no frame that the filters leave.`;
  return internal
    ? `${NONE} was recorded without a stack.`
    : `${NONE} has no frames to show; ${spell("internal")} shows the runtime's own.`;
}
