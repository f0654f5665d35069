import { formatValue, isIdle, type ProfileEvent, type Report, valueOf } from "@profpipe/core";
import { identity, type MonoTypeOperatorFunction, tap } from "rxjs";
import type { Session } from "../session.js";
import { isForPeople } from "./emit.js";

/** Adds up the idle time of one run, since a total that is mostly waiting says little of the work. */
export class IdleMeter {
  #weight = 0;
  #unit = "count";
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Goes after the filters, so that it sees what the report does. */
  watch(): MonoTypeOperatorFunction<ProfileEvent> {
    if (!isForPeople(this.#session)) return identity;
    return tap((event) => {
      if (event.kind !== "sample" || !isIdle(event)) return;
      const { metrics, defaultMetric } = event.origin;
      const { metric = defaultMetric } = this.#session.flags;
      this.#weight += valueOf(event, metric);
      this.#unit = metrics.find(({ name }) => name === metric)?.unit ?? this.#unit;
    });
  }

  /** The report with a note on the idle time of one run, or of the runs before and after. */
  static note<R extends Report>(report: R, ...runs: IdleMeter[]): R {
    const idle = runs.find((run) => run.#weight !== 0);
    if (!idle) return report;
    const [first, second] = runs.map((run) => formatValue(run.#weight, idle.#unit));
    const amount = runs.length === 1 ? `${first} of this` : `${first} before and ${second} after`;
    const note = `Idle or sleeping: ${amount}. --busy leaves it out.`;
    return { ...report, notes: [...(report.notes ?? []), note] };
  }
}
