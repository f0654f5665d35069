import { formatValue, type Report, totalsOf } from "@profpipe/core";
import { sumOfTotals } from "@profpipe/core/internal";
import { map, type MonoTypeOperatorFunction } from "rxjs";

/** Adds the times that the runtime itself measured, which no filter changes. */
export const noteClocks: MonoTypeOperatorFunction<Report> = map((report) => {
  const { elapsed, cpu, runtimeThreads } = sumOfTotals((report.captures ?? []).map(totalsOf));
  if (elapsed === undefined) return report;
  const per = report.origins.at(0)?.per?.count ?? 1;
  const show = (time: number): string => formatValue(time / per, "nanoseconds");
  const used = cpu === undefined ? "" : `, and ${show(cpu)} of CPU time`;
  const helpers = runtimeThreads
    ? `. Of that, ${show(runtimeThreads)} was in the runtime's own threads, which is not counted as busy`
    : "";
  return {
    ...report,
    notes: [`The program took ${show(elapsed)}${used}${helpers}.`, ...(report.notes ?? [])],
  };
});
