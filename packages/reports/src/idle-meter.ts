import {
  formatValue,
  isIdle,
  type ProfileEvent,
  type Report,
  type Spell,
  valueOf,
} from "@profpipe/core";
import { identity, map, type MonoTypeOperatorFunction, tap } from "rxjs";

/** Adds up the idle time of one run, since a total that is mostly waiting says little of the work. */
export interface IdleMeter {
  /** Goes after the filters, so that it sees what the report does. */
  readonly watch: MonoTypeOperatorFunction<ProfileEvent>;
  readonly weight: number;
  readonly unit: string;
}

/** Only people get the note, so for programs nothing is measured. */
export function idleMeter(metric: string | undefined, forPeople: boolean): IdleMeter {
  const meter = { watch: forPeople ? tap(add) : identity, unit: "count", weight: 0 };
  function add(event: ProfileEvent): void {
    if (event.kind !== "sample" || !isIdle(event)) return;
    const shown = metric ?? event.origin.defaultMetric;
    meter.weight += valueOf(event, shown);
    meter.unit = event.origin.metrics.find(({ name }) => name === shown)?.unit ?? meter.unit;
  }
  return meter;
}

/** Adds a note on the idle time of one run, or of the runs before and after. */
export function noteIdle<R extends Report>(
  spell: Spell,
  ...runs: IdleMeter[]
): MonoTypeOperatorFunction<R> {
  return map((report) => {
    const idle = runs.find(({ weight }) => weight !== 0);
    if (!idle) return report;
    const [first, second] = runs.map(({ weight }) => formatValue(weight, idle.unit));
    const amount = runs.length === 1 ? `${first} of this` : `${first} before and ${second} after`;
    return withNotes(report, `Idle or sleeping: ${amount}. ${spell("busy")} leaves it out.`);
  });
}

export function withNotes<R extends Report>(report: R, ...notes: string[]): R {
  return { ...report, notes: [...(report.notes ?? []), ...notes] };
}
