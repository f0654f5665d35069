import {
  Column,
  isIdle,
  labelOf,
  type Labels,
  perStack,
  type ProfileEvent,
  type Stack,
  valueOf,
} from "@profpipe/core";
import { durationOf } from "@profpipe/core/internal";
import { createBlame } from "./states.js";

/** Every event in a few numbers, since how to slice them is known only at the end. */
export class EventLog {
  /** NaN for an event without a time. */
  readonly times: Column<Float64Array> = new Column(Float64Array);
  /** 0 for an idle thread, whose samples still show how long the capture lasts. */
  readonly weights: Column<Float64Array> = new Column(Float64Array);
  /** How long each span lasts. It ends at the last span. */
  readonly durations: Column<Float64Array> = new Column(Float64Array);
  /** Places in `stacks` and in `values`. */
  readonly stackIds: Column<Int32Array> = new Column(Int32Array);
  readonly valueIds: Column<Int32Array> = new Column(Int32Array);
  readonly stacks: Stack[] = [];
  /** Those of the label. The first is no value. */
  readonly values: Labels[string][] = [undefined];
  /** The first event without a time. */
  untimed: ProfileEvent | undefined;
  /** When the last event was, or ended. */
  end = 0;

  readonly #label: string;
  #metric: string | undefined;
  readonly #stackId = perStack((stack) => this.stacks.push(stack) - 1);
  readonly #blame = createBlame();
  readonly #valueIds = new Map<Labels[string], number>([[undefined, 0]]);

  constructor(label: string, metric: string | undefined) {
    this.#label = label;
    this.#metric = metric;
  }

  add(event: ProfileEvent): void {
    const isSample = event.kind === "sample";
    const time = event.kind === "heap-object" ? undefined : event.timestamp;
    const duration = isSample && time !== undefined ? durationOf(event) : 0;
    if (time === undefined) this.untimed ??= event;
    else this.end = Math.max(this.end, time + duration);
    if (duration > 0) {
      this.durations.extend(this.times.length);
      this.durations.push(duration);
    }
    this.times.push(time ?? NaN);
    this.#metric ??= event.origin.defaultMetric;
    this.weights.push(isSample && isIdle(event) ? 0 : valueOf(event, this.#metric));
    this.stackIds.push(this.#stackId(this.#blame(event)));

    const value = labelOf(event, this.#label);
    let id = value === undefined ? 0 : this.#valueIds.get(value);
    if (id === undefined) this.#valueIds.set(value, (id = this.values.push(value) - 1));
    this.valueIds.push(id);
  }

  durationOf(event: number): number {
    return event < this.durations.length ? this.durations.data[event] : 0;
  }
}
