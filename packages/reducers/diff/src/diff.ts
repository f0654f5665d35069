import {
  collectStacks,
  type ProfileEvent,
  type Reducer,
  type ReducerOptions,
} from "@profpipe/core";
import { forkJoin, map, type Observable } from "rxjs";
import { type Diff, diffStacks, type DiffStacksOptions, labelsFor } from "./diff-stacks.js";

export interface DiffOptions extends DiffStacksOptions, ReducerOptions {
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
  const { metric, runs, from } = options;
  const labels = [...labelsFor(options.by), "state"];
  const measure = { metric, labels, runs, variance: true, accounts: true };
  return (after) =>
    forkJoin([
      before.pipe(collectStacks(measure)),
      after.pipe(collectStacks({ ...measure, from })),
    ]).pipe(map(([old, now]) => diffStacks(old, now, options)));
}
