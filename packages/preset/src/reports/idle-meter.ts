import { formatValue, isIdle, type ProfileEvent, type Report, valueOf } from "@profpipe/core";
import { map, type MonoTypeOperatorFunction, type OperatorFunction, pipe, tap } from "rxjs";

/** Adds up the idle time of one run, since a total that is mostly waiting says little of the work. */
export class IdleMeter {
  #weight = 0;
  #unit = "count";

  /** Goes after the filters, so that it sees what the report does. */
  watch(metric: string | undefined): MonoTypeOperatorFunction<ProfileEvent> {
    return tap((event) => {
      if (event.kind !== "sample" || !isIdle(event)) return;
      const { metrics, defaultMetric } = event.origin;
      const shown = metric ?? defaultMetric;
      this.#weight += valueOf(event, shown);
      this.#unit = metrics.find(({ name }) => name === shown)?.unit ?? this.#unit;
    });
  }

  /** The report with a note on the idle time of one run, or of the runs before and after. */
  static note(report: Report, ...runs: IdleMeter[]): Report {
    const idle = runs.find((run) => run.#weight !== 0);
    if (!idle) return report;
    const [first, second] = runs.map((run) => formatValue(run.#weight, idle.#unit));
    const amount = runs.length === 1 ? `${first} of this` : `${first} before and ${second} after`;
    return withNote(report, `Idle or sleeping: ${amount}. --busy leaves it out.`);
  }
}

/** For people, adds that note to the report of one run. */
export function notingIdle(
  reducer: OperatorFunction<ProfileEvent, Report>,
  metric: string | undefined,
  forPeople: boolean,
): OperatorFunction<ProfileEvent, Report> {
  if (!forPeople) return reducer;
  const idle = new IdleMeter();
  return pipe(
    idle.watch(metric),
    reducer,
    map((report) => IdleMeter.note(report, idle)),
  );
}

export function withNote<R extends Report>(report: R, note: string): R {
  return { ...report, notes: [...(report.notes ?? []), note] };
}
