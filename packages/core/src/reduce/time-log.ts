import type { ProfileEvent } from "../events/event.js";
import { valueOf } from "../events/metrics.js";
import type { Metric } from "../events/origin.js";
import type { SampleTimes } from "../reports/report.js";
import { Column } from "../util/column.js";

/** Keeps what a collector's sums lose: when each sample was taken, and its own values. */
export class TimeLog {
  readonly #entries = new Column(Int32Array);
  readonly #timestamps = new Column(Float64Array);
  readonly #values: Column<Float64Array>[] = [];
  readonly #most: number;

  constructor(most: number) {
    this.#most = most;
  }

  /** False if the event has no time or is one too many, after which the log is of no use. */
  add(entry: number, event: ProfileEvent, metrics: readonly Metric[]): boolean {
    if (event.kind !== "sample" || event.timestamp === undefined) return false;
    this.#entries.push(entry);
    this.#timestamps.push(event.timestamp);
    for (let i = 0; i < metrics.length; i++) {
      (this.#values[i] ??= new Column(Float64Array)).push(valueOf(event, metrics[i].name));
    }
    return this.#entries.length <= this.#most;
  }

  /** @param kept - The places of the report's metrics among those that `add` was given. */
  times(kept: readonly number[]): SampleTimes | undefined {
    if (this.#entries.length === 0) return undefined;
    const values = kept.map((place) => this.#values[place].view());
    return { entries: this.#entries.view(), timestamps: this.#timestamps.view(), values };
  }
}
