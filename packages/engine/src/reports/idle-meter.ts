import { formatValue, isIdle, type ProfileEvent, type Report, valueOf } from "@profpipe/core";
import { identity, map, type MonoTypeOperatorFunction, tap } from "rxjs";

/** Adds up the idle time of one run, since a total that is mostly waiting says little of the work. */
export interface IdleMeter {
  /** Goes after the filters, so that it sees what the report does. */
  readonly watch: MonoTypeOperatorFunction<ProfileEvent>;
  readonly weight: number;
  readonly unit: string;
}

/**
 * Only people get the note, so for programs nothing is measured.
 *
 * @param runs - If given, it takes the mean of so many runs or, where an address holds more, of those.
 */
export function idleMeter(
  metric: string | undefined,
  forPeople: boolean,
  runs?: number,
): IdleMeter {
  const sources = new Set<string>();
  let sum = 0;
  const meter = {
    watch: forPeople ? tap(add) : identity,
    unit: "count",
    get weight() {
      return runs === undefined ? sum : sum / Math.max(runs, sources.size);
    },
  };
  function add(event: ProfileEvent): void {
    if (runs !== undefined) sources.add(event.origin.source);
    if (event.kind !== "sample" || !isIdle(event)) return;
    const shown = metric ?? event.origin.defaultMetric;
    sum += valueOf(event, shown);
    meter.unit = event.origin.metrics.find(({ name }) => name === shown)?.unit ?? meter.unit;
  }
  return meter;
}

/** Adds a note on the idle time of one run, or of the runs before and after. */
export function noteIdle(...runs: IdleMeter[]): MonoTypeOperatorFunction<Report> {
  return map((report) => {
    const idle = runs.find(({ weight }) => weight !== 0);
    if (!idle) return report;
    const [first, second] = runs.map(({ weight }) => formatValue(weight, idle.unit));
    const amount = runs.length === 1 ? `${first} of this` : `${first} before and ${second} after`;
    return withNotes(report, `Idle or sleeping: ${amount}. --busy leaves it out.`);
  });
}

export function withNotes<R extends Report>(report: R, ...notes: string[]): R {
  return { ...report, notes: [...(report.notes ?? []), ...notes] };
}
