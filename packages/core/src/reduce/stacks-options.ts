import type { Origin } from "../events/origin.js";
import type { ReducerOptions } from "./reducer.js";

export interface StacksOptions extends ReducerOptions {
  /** The metric to show. By default, that of the first origin. */
  readonly metric?: string;
  /** The labels that tell entries apart. By default all of them, and the type. */
  readonly labels?: readonly string[] | ((origin: Origin) => readonly string[]);
  /** Keeps the samples of an ordered origin apart and in order, at the cost of memory for each. */
  readonly keepOrder?: boolean;
  /** Gives the report its `times`, if every event has one and there are at most so many. */
  readonly keepTimes?: number;
  /** False to leave data without stacks as it is, instead of using `category;type;class`. */
  readonly implyStacks?: boolean;
  /** Gives each entry its `variance`, if the origin says how it was sampled. */
  readonly variance?: boolean;
  /**
   * Takes each input as one run of the same work, not as a part to add. Values are then means, and
   * entries have `runs` and `variance`. Fewer than three runs are an error.
   */
  readonly runs?: boolean;
  /** Gives the report its `accounts`. */
  readonly accounts?: boolean;
}
