// How much weight a figure may lack, because nobody knows where that weight belongs.
import { compareRuns, samplingErrorOf, type Stacks, type WeightedStack } from "@profpipe/core";
import { NOT_SAMPLED, PADDING, sumOfTotals } from "@profpipe/core/internal";
import type { Contributor } from "./check.js";
import { compact, type Figure, over, resolutionOf } from "./figure.js";
import { type BaselineRow, merged, totalOf } from "./rows.js";
import { narrowed, positionsOf } from "./selection.js";

/** A difference of fewer standard deviations than this is no evidence of missed weight. */
const DEVIATIONS = 3.5;

function isBeyondChance(weight: number, variance = 0): boolean {
  return weight > DEVIATIONS * Math.sqrt(variance);
}

/** The rests that are more than the sampling error of what was `sampled`. */
export function realRests(rests: readonly BaselineRow[], sampled: Figure): BaselineRow[] {
  return rests.filter(({ name, self }) =>
    isBeyondChance(self, name === NOT_SAMPLED ? sampled.variance : 0),
  );
}

/**
 * The rests that may belong to a `part`. Where the sample overrates the other parts, that hides as
 * much of a large object that it missed, so their error is added to what was not sampled.
 */
export function possibleRests(
  rests: readonly BaselineRow[],
  sampled: Figure,
  part: Figure,
  isByCount: boolean,
): BaselineRow[] {
  if (!isByCount) return realRests(rests, sampled);
  const error = samplingErrorOf(Math.max(0, (sampled.variance ?? 0) - (part.variance ?? 0)));
  return rests
    .map((row) => (row.name === NOT_SAMPLED ? { name: row.name, self: row.self + error } : row))
    .filter(({ self }) => self > 0);
}

/** Padding goes with the number of objects, so only the share of these entries may be theirs. */
export function withOwnPadding(
  unplaced: readonly BaselineRow[],
  { accounts = [], metrics }: Stacks,
  entries: readonly WeightedStack[],
): BaselineRow[] {
  const { padding = 0, allocations } = sumOfTotals(accounts.map(({ totals }) => totals));
  const column = metrics.findIndex(({ name }) => name === "count");
  return unplaced.map((row) => {
    if (row.name !== PADDING || !allocations || column < 0) return row;
    const count = entries.reduce((sum, { values }) => sum + values[column], 0);
    return { name: PADDING, self: Math.min(row.self, (count * padding) / allocations) };
  });
}

/** How far each kind of weight grew, where that is more than chance. Runs are those that count. */
export function growthOf(
  before: readonly BaselineRow[],
  after: readonly BaselineRow[],
  sampled: Figure,
): BaselineRow[] {
  // One run with far more would make noise of any growth.
  const [earlier, later] = [before, after].map((rows) =>
    byName(rows).map((row) => {
      const level = positionsOf(row);
      return over(row, narrowed({ level, kept: level }, row, resolutionOf(sampled)).kept);
    }),
  );
  return later.flatMap(({ name, self, runs }) => {
    // It grows only with the objects, whose growth is seen.
    if (name === PADDING) return [];
    const old = earlier.find((row) => row.name === name);
    const was = Math.max(0, old?.self ?? 0);
    const variance =
      name === NOT_SAMPLED
        ? (was > 0 ? 2 : 1) * (sampled.variance ?? 0)
        : resolutionOf(sampled) * (was + Math.abs(self));
    const isNoise = runs && old?.runs && !compareRuns(old.runs, runs).significant;
    return isBeyondChance(self - was, variance) && !isNoise ? [{ name, self: self - was }] : [];
  });
}

export function byName(rows: readonly BaselineRow[]): BaselineRow[] {
  return merged(
    rows,
    ({ name }) => ({ name }),
    (row) => row,
  );
}

/** The most that a figure may be, run by run. */
export function withUnplaced(figure: Figure, unplaced: readonly BaselineRow[]): Figure {
  const weight = totalOf(unplaced);
  return { ...figure, self: figure.self + weight, runs: figure.runs?.map((run) => run + weight) };
}

export function allOver(rows: readonly BaselineRow[], runs: readonly number[]): BaselineRow[] {
  return rows.map((row) => compact(over(row, runs)));
}

/** `539 ms in cut stacks and 20.0 ms (other threads)` */
export function describeUnplaced(
  unplaced: readonly Contributor[],
  show: (figure: number) => string,
): string {
  const phrases = unplaced.map(
    ({ name, self }) => `${show(self)} ${name.startsWith("(") ? name : `in ${name}`}`,
  );
  return new Intl.ListFormat("en").format(phrases);
}
