import { defer, map, type OperatorFunction, reduce } from "rxjs";
import type { ProfileEvent } from "../events/event.js";
import type { CaptureSource } from "../events/origin.js";
import { captureSourceOf } from "../events/reading.js";
import type { Report } from "../reports/report.js";
import type { Spell } from "../wording.js";

/** An operator that emits one report when its source completes. */
export type Reducer<R extends Report, E extends ProfileEvent = ProfileEvent> = OperatorFunction<
  E,
  R
>;

/** What every reducer takes. */
export interface ReducerOptions {
  /**
   * What `read` returned, for a stream that is not piped from it, such as the one inside `connect`.
   * The report then carries its captures, and knows its metric even when no event arrives.
   */
  readonly from?: CaptureSource;
  /** How its notes name options. By default, as code does. */
  readonly spell?: Spell;
}

/** A reducer's state for one subscription. */
export interface Accumulator<R extends Report, E extends ProfileEvent = ProfileEvent> {
  add(event: E): void;
  report(): R;
}

/**
 * Makes a reducer. `start` runs once per subscription, so the reducer can be used again. It gets
 * the captures behind the stream, if they are known.
 *
 * @example
 * ```ts
 * const largest = createReducer(() => {
 *   let bytes = 0;
 *   return {
 *     add: (event) => void (bytes = Math.max(bytes, valueOf(event, "bytes"))),
 *     report: () => ({ kind: "table", origins: [], columns, rows: [{ bytes }] }),
 *   };
 * });
 * ```
 */
export function createReducer<R extends Report, E extends ProfileEvent = ProfileEvent>(
  start: (from: CaptureSource | undefined) => Accumulator<R, E>,
  { from }: ReducerOptions = {},
): Reducer<R, E> {
  return (source) =>
    defer(() =>
      source.pipe(
        reduce(
          (accumulator, event) => {
            accumulator.add(event);
            return accumulator;
          },
          start(from ?? captureSourceOf(source)),
        ),
        map((accumulator) => accumulator.report()),
      ),
    );
}
