// Which of a side's runs a figure is judged by.
import { outliersAmong } from "@profpipe/core/internal";
import { type Figure, meanOf, over, resolutionOf } from "./figure.js";
import { latestLevel } from "./step.js";

/** Positions of runs. A single capture has none. */
export interface Selection {
  /** The runs at the level that counts: all of them, unless a baseline has a step. */
  readonly level: readonly number[];
  /** Those of them that are no outliers. */
  readonly kept: readonly number[];
}

export function positionsOf({ runs = [] }: Figure): number[] {
  return [...runs.keys()];
}

/** Leaves out the runs whose totals are outliers, as `diff` does. */
export function selectRuns(
  total: Figure,
  level: readonly number[] = positionsOf(total),
  compared?: Figure,
): Selection {
  const { runs = [] } = over(total, level);
  const outliers = outliersAmong(runs, resolutionOf(total), compared?.runs);
  return { level, kept: level.filter((_, at) => !outliers.includes(at)) };
}

/**
 * Also leaves out the runs in which this part alone is far higher. Low ones stay, since a function
 * that is inlined in some runs has no weight there, and would look steady without them.
 */
export function narrowed({ level, kept }: Selection, part: Figure, resolution: number): Selection {
  const { runs = [] } = over(part, kept);
  const outliers = outliersAmong(runs, resolution);
  const usual = meanOf(runs.filter((_, at) => !outliers.includes(at)));
  return { level, kept: kept.filter((_, at) => !outliers.includes(at) || runs[at] < usual) };
}

/** Fewer runs than this may be a new level, or a machine that stalled for a while. */
const SURE_LEVEL = 3;

/**
 * The runs of a baseline that stand for the program as it now is. If its latest level is too short
 * to be sure of, the result has the one before it too, and the lower comes first.
 *
 * @param among - The positions to search.
 */
export function levelsOf(
  before: Figure,
  now: Figure,
  among: readonly number[] = positionsOf(before),
  comparisons = 1,
): (readonly number[])[] {
  const startIn = (positions: readonly number[]): number =>
    latestLevel(over(before, positions).runs ?? [], resolutionOf(before), comparisons);
  const start = startIn(among);
  if (start === 0) return [among];
  const [earlier, latest] = [among.slice(0, start), among.slice(start)];
  const stepIn = (figure: Figure): number =>
    Math.log(over(figure, latest).self / over(figure, earlier).self);
  // Sides that were recorded in turn both show a change in the machine's load, which is noise.
  if (now.runs?.length === before.runs?.length && stepIn(now) / stepIn(before) > 0.5)
    return [among];
  if (latest.length >= SURE_LEVEL) return [latest];
  const previous = earlier.slice(startIn(earlier));
  return [latest, previous].sort((a, b) => over(before, a).self - over(before, b).self);
}
