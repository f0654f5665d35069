import {
  type CaptureSource,
  collectStacks,
  type ProfileEvent,
  type Reducer,
  type ReducerOptions,
  type Stacks,
} from "@profpipe/core";
import { forkJoin, map, type Observable } from "rxjs";
import { type Diff, diffStacks, type DiffStacksOptions, labelsFor } from "./diff-stacks.js";

export interface DiffOptions extends DiffStacksOptions, ReducerOptions {
  /** What `read` returned for the earlier run, if `before` has been through operators. */
  readonly beforeFrom?: CaptureSource;
  /** Takes each input of a side as one run, and tells real changes of the means from noise. */
  readonly runs?: boolean;
}

/**
 * Compares its source with the events of an earlier run. Export the result as it is, or look at it
 * through {@link diffTable} or {@link diffTree}.
 *
 * @example
 * ```ts
 * const changes = await lastValueFrom(after.pipe(diff(before)));
 * await write(diffTable(changes), text(), process.stdout);
 * ```
 */
export function diff(before: Observable<ProfileEvent>, options: DiffOptions = {}): Reducer<Diff> {
  const { metric, runs } = options;
  const labels = [...labelsFor(options.by), "state"];
  const collect = (events: Observable<ProfileEvent>, given?: CaptureSource): Observable<Stacks> => {
    const from = given ?? ("captures" in events ? (events as CaptureSource) : undefined);
    return events.pipe(
      collectStacks({ metric, labels, runs, variance: true, accounts: true, from }),
    );
  };
  return (after) =>
    forkJoin([collect(before, options.beforeFrom), collect(after, options.from)]).pipe(
      map(([old, now]) => diffStacks(old, now, options)),
    );
}
