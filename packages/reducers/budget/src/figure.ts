import type { MeasuredStack, Stacks } from "@profpipe/core";
import { denseOf, sparseOf } from "@profpipe/core/internal";

/** What rows and totals are compared by. */
export interface Figure {
  readonly self: number;
  /** Its weight in each run, when `self` is their mean. */
  readonly runs?: readonly number[];
  /** How much one run's weight varies through sampling alone, where that is known. */
  readonly variance?: number;
}

export interface Sum {
  self: number;
  runs?: number[];
  variance?: number;
}

export function addTo<S extends Sum>(sum: S, { self, runs, variance }: Figure): S {
  if (runs) sum.runs = runs.map((weight, run) => weight + (sum.runs?.[run] ?? 0));
  // Means that are added up gather rounding errors, and whole weights do not.
  sum.self = sum.runs ? meanOf(sum.runs) : sum.self + self;
  if (variance !== undefined) sum.variance = variance + (sum.variance ?? 0);
  return sum;
}

export function meanOf(runs: readonly number[]): number {
  return runs.reduce((sum, weight) => sum + weight, 0) / runs.length;
}

export function sumOf(figures: readonly Figure[]): Figure {
  return figures.reduce<Sum>(addTo, { self: 0 });
}

export function figureOf(runs: readonly number[]): Figure {
  return { self: meanOf(runs), runs };
}

export function figureOfEntry(
  { values, runs, variance }: MeasuredStack,
  column: number,
  stacks: Stacks,
): Figure {
  return { self: values[column], runs: runs && denseOf(runs, stacks.runs?.length ?? 0), variance };
}

/** Below so many runs, a list of them all is as small as one of those that are not 0. */
const MANY_RUNS = 32;

/** Most rows are in few of many runs. Such a row keeps those, and spells all out when it is asked. */
export function compact<F extends Figure>(figure: F): F {
  const { runs: all = [] } = figure;
  const { length } = all;
  const some = length >= MANY_RUNS && sparseOf(all);
  if (!some || some.values.length > length / 2) return figure;
  return Object.defineProperty({ ...figure }, "runs", { get: () => denseOf(some, length) });
}

/** The figure of a row that is not there. */
export function zeroOf(runs: number | undefined): Figure {
  return runs === undefined ? { self: 0 } : figureOf(Array<number>(runs).fill(0));
}

/** The weight of one sample. */
export function resolutionOf({ self, variance = 0 }: Figure): number {
  return self === 0 ? 0 : variance / Math.abs(self);
}

/** The figure over the runs at these positions alone. That of a single capture stays as it is. */
export function over<F extends Figure>(figure: F, positions: readonly number[]): F {
  const { runs, variance } = figure;
  if (!runs || positions.length === runs.length) return figure;
  const picked = figureOf(positions.map((run) => runs[run]));
  const scaled = resolutionOf(figure) * Math.abs(picked.self);
  return { ...figure, ...picked, ...(variance !== undefined && { variance: scaled }) };
}
