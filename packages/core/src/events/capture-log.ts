import type { CALL_TOTALS, CallTotals } from "../call-graph/call-totals.js";
import type { Capture, CaptureSource, Gauge } from "./origin.js";

/** A capture that may still be growing. */
export interface CaptureEntry extends Capture {
  events: number;
  readonly counters: Record<string, number>;
  gauges?: readonly Gauge[];
  partial: boolean;
  [CALL_TOTALS]?: CallTotals;
}

/** The captures of one read. Every origin refers to it, so it must hold no stacks and no events. */
export class CaptureLog implements CaptureSource {
  readonly #entries: CaptureEntry[] = [];

  add(entry: CaptureEntry): void {
    this.#entries.push(entry);
  }

  get captures(): Capture[] {
    return this.#entries.map((entry) => ({ ...entry }));
  }
}
