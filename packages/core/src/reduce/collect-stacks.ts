import type { Origin } from "../events/origin.js";
import type { Stacks } from "../reports/report.js";
import { StackCollector } from "./collector.js";
import { createReducer, type Reducer, type ReducerOptions } from "./reducer.js";

export interface StacksOptions extends ReducerOptions {
  /** The metric to show. By default, that of the first origin. */
  readonly metric?: string;
  /** The labels that tell entries apart. By default all of them, and the type. */
  readonly labels?: readonly string[] | ((origin: Origin) => readonly string[]);
  /** Keeps the samples of an ordered origin apart and in order, at the cost of memory for each. */
  readonly keepOrder?: boolean;
  /** False to leave data without stacks as it is, instead of using `category;type;class`. */
  readonly implyStacks?: boolean;
}

/**
 * Adds events up into weighted stacks: what pprof and flame graphs are made from, and a good first
 * step for a reducer, which then has each distinct stack once. Inputs with different units, or
 * sections that must stay apart, are an error.
 */
export function collectStacks(options: StacksOptions = {}): Reducer<Stacks> {
  return createReducer(() => new StackCollector(options));
}
