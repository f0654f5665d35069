import { defaultIfEmpty, mergeMap, type OperatorFunction, startWith, take } from "rxjs";
import { fanOut } from "../events/reading.js";

/** Chooses an operator by the first event, or by `undefined` if there is none, in a single pass. */
export function byFirst<T, R>(
  choose: (first: T | undefined) => OperatorFunction<T, R>,
): OperatorFunction<T, R> {
  return fanOut((shared) =>
    shared.pipe(
      take(1),
      defaultIfEmpty(undefined),
      mergeMap((first) =>
        (first === undefined ? shared : shared.pipe(startWith(first))).pipe(choose(first)),
      ),
    ),
  );
}
