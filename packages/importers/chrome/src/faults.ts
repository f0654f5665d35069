// What did not fit in a trace's events, and whether time may be missing because of it.
import type { Output } from "@profpipe/core";
import type { Writer } from "./threads.js";

/** Counts of events. */
export class Faults {
  unopened = 0;
  unclosed = 0;
  /** Those of `unclosed` on a thread that nothing in the trace outlasts. */
  unbounded = 0;
  badDurations = 0;
  overlapping = 0;
  asynchronous = 0;
  /** Those of `asynchronous` that no event of their thread contains. */
  uncovered = 0;

  /** @param mayBeCut - True when the file has no end mark. */
  warn(out: Output, writer: Writer, mayBeCut: boolean): void {
    const warn = (count: number, code: string, what: string, incomplete: boolean): void => {
      if (count > 0) out.warn(code, `${count} ${what}`, { incomplete });
    };
    // A browser is traced for a while, so some events are always under way at the start and the end.
    const isWindow = writer === "browser";
    warn(
      this.unopened,
      "unopened-events",
      `event(s) never begin, and are ${isWindow ? "counted from the start of the trace" : "left out"}`,
      !isWindow,
    );
    // The trace of Node.js lasts until it exits. Another program's may have ended before the event did.
    warn(
      this.unclosed,
      "unclosed-events",
      "event(s) never end, and are taken to last as long as their caller or the trace",
      mayBeCut || (writer === "other" && this.unbounded > 0),
    );
    warn(
      this.badDurations,
      "bad-durations",
      'event(s) have no valid "dur", and are left out',
      true,
    );
    warn(
      this.overlapping,
      "overlapping-events",
      "event(s) overlap another of their thread without nesting; the later one gets that time",
      false,
    );
    // Chrome and Node.js use them for waits and lifetimes. Another program's may be its work.
    const isLost = writer === "other" && this.uncovered > 0;
    warn(
      this.asynchronous,
      "async-events",
      `asynchronous event(s) are left out${isLost ? `, and no other event has the time of ${this.uncovered}` : ""}`,
      isLost,
    );
  }
}
