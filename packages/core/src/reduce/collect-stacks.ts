import type { Stacks } from "../reports/report.js";
import { StackCollector } from "./collector.js";
import { createReducer, type Reducer } from "./reducer.js";
import type { StacksOptions } from "./stacks-options.js";

/**
 * Adds events up into weighted stacks: what pprof and flame graphs are made from, and a good first
 * step for a reducer, which then has each distinct stack once. Inputs with different units, or
 * sections that must stay apart, are an error.
 */
export function collectStacks(options: StacksOptions = {}): Reducer<Stacks> {
  return createReducer((from) => new StackCollector({ ...options, from }), options);
}
