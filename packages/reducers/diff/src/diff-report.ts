import type { Func, GroupKey, Stacks, WeightedStack } from "@profpipe/core";
import type { Change } from "./change.js";
import type { Spread } from "./spread.js";

/** A function as the first run has it, and as the diff shows it. */
export interface Moved {
  readonly before: Func;
  readonly after: Func;
}

/** Two runs on one set of stacks. An exporter that takes tables and not stacks gets its `diffTable`. */
export interface Diff extends Stacks {
  readonly diff: true;
  readonly entries: readonly Required<WeightedStack>[];
  /** The keys that were asked for, if any. */
  readonly by: readonly GroupKey[];
  /** What `collectStacks` kept about the noise of each side, in the metric shown. */
  readonly spread?: { readonly before: Spread; readonly after: Spread };
  /** The functions that have another name or place in the first run. */
  readonly moved: readonly Moved[];
  /** See `DiffStacksOptions`. */
  readonly cutRows?: number;
  /** Notes that only tables and trees get, since they show the margins. */
  readonly marginNotes?: readonly string[];
  /** The change of elapsed time, where the captures state it. */
  readonly elapsed?: Change;
}
