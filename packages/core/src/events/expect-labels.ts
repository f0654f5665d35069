import { defer, identity, type MonoTypeOperatorFunction, tap } from "rxjs";
import { ProfpipeError } from "../errors.js";
import type { ProfileEvent } from "./event.js";
import { labelOf } from "./label-of.js";

/** Tells of each label that no event has, which is usually a misspelt key to group by. */
export function expectLabels<E extends ProfileEvent>(
  labels: readonly string[],
  onMissing: (label: string) => void,
): MonoTypeOperatorFunction<E> {
  if (labels.length === 0) return identity;
  const watch: MonoTypeOperatorFunction<E> = (source) =>
    defer(() => {
      // Undefined until the first event: without events, no label can be told to be missing.
      let missing: readonly string[] | undefined;
      function next(event: E): void {
        if (missing?.length === 0) return;
        missing = (missing ?? labels).filter((key) => labelOf(event, key) === undefined);
      }
      return source.pipe(tap({ next, complete: () => missing?.forEach(onMissing) }));
    });
  // Through `pipe`, the result keeps the captures of its source.
  return (source) => source.pipe(watch);
}

/** The options of a reducer that has `by`. */
export interface LabelOptions {
  /** Allows a key of `by` that no event has as a label. It then gives the one row `(none)`. */
  readonly optionalLabels?: boolean;
}

/** These are spelt right, even where a capture lacks them. */
const CONVENTIONAL = ["type", "class", "thread", "task", "category", "state"];

/** Fails on a label that no event has, unless it is a conventional one. */
export function requireLabels<E extends ProfileEvent>(
  labels: readonly string[],
  { optionalLabels }: LabelOptions,
): MonoTypeOperatorFunction<E> {
  const required = optionalLabels ? [] : labels.filter((key) => !CONVENTIONAL.includes(key));
  return expectLabels(required, (label) => {
    const hint =
      "Group by function, line, frame, file, type, class, or a label that the events have.";
    throw new ProfpipeError("usage", `no event has the label "${label}"`, { hint });
  });
}
