import {
  collectStacks,
  groupingOf,
  type LabelOptions,
  type ProfileEvent,
  type Reducer,
  type ReducerOptions,
} from "@profpipe/core";
import { requireLabels } from "@profpipe/core/internal";
import { defer, forkJoin, ignoreElements, map, merge, type Observable, Subject, tap } from "rxjs";
import type { Diff } from "./diff-report.js";
import { diffStacks, type DiffStacksOptions, labelsFor } from "./diff-stacks.js";

export interface DiffOptions extends DiffStacksOptions, LabelOptions, ReducerOptions {
  /** Takes each input of a side as one run, and tells real changes of the means from noise. */
  readonly runs?: boolean;
}

/**
 * Compares its source with the events of an earlier run. Export the result as it is, or look at it
 * through {@link diffTable} or {@link diffTree}.
 *
 * @example
 * ```ts
 * await write(after.pipe(diff(before)), text(), process.stdout);
 * ```
 */
export function diff(before: Observable<ProfileEvent>, options: DiffOptions = {}): Reducer<Diff> {
  const { by, metric, runs, from } = options;
  const labels = [...labelsFor(by), "state"];
  const measure = { metric, labels, runs, variance: true, accounts: true };
  return (after) =>
    defer(() => {
      // A label is required of the two sides together: one that only one of them has is a change.
      const both = new Subject<ProfileEvent>();
      const watch = tap((event: ProfileEvent) => both.next(event));
      return merge(
        both.pipe(requireLabels(groupingOf(by).labels, options), ignoreElements()),
        forkJoin([
          before.pipe(watch, collectStacks(measure)),
          after.pipe(watch, collectStacks({ ...measure, from })),
        ]).pipe(tap(() => both.complete())),
      ).pipe(map(([old, now]) => diffStacks(old, now, options)));
    });
}
