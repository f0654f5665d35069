// How each row changed from the baseline.
import { formatValue } from "@profpipe/core";
import { type Allowance, describeAllowance, isBroken } from "./allowance.js";
import { type Check, type Contributor, contributorOf, largest, type LeftOut } from "./check.js";
import { type Figure, resolutionOf } from "./figure.js";
import { doubts, judge, type Outcome } from "./judge.js";
import { type BaselineRow, keyOf } from "./rows.js";
import { levelsOf, narrowed, type Selection } from "./selection.js";
import type { Sides } from "./sides.js";
import { describeUnplaced } from "./unplaced.js";

export interface Change extends Outcome {
  readonly row: BaselineRow;
}

export interface RowTerms {
  readonly allowance: Allowance;
  readonly canStall: boolean;
  /** The runs that count for the totals, of the baseline and of the run. */
  readonly runs: readonly [Selection, Selection];
  readonly unplaced?: readonly BaselineRow[];
  /** Looks in each row for a step of its own, which may be too small to show in the total. */
  readonly findsSteps?: boolean;
}

export function changesOf({ old, now }: Sides, terms: RowTerms): Change[] {
  const { allowance, runs, canStall, unplaced, findsSteps } = terms;
  const earlier = new Map(old.rows.map((row) => [keyOf(row), row]));
  const partners = now.rows.map((row): Figure => earlier.get(keyOf(row)) ?? old.zero);
  const comparisons = earlier.size + partners.filter((row) => row === old.zero).length;
  const isOver = (before: number, after: number): boolean => isBroken(allowance, before, after);
  return now.rows.map((row, i) => {
    const figure = partners[i];
    const resolution = resolutionOf(row);
    const alike = { ...figure, variance: resolution * Math.abs(figure.self) };
    const [level] = findsSteps ? levelsOf(alike, row, runs[0].kept, comparisons) : [runs[0].kept];
    const among = level === runs[0].kept ? runs[0] : { level, kept: level };
    const before = { figure, nameOf: old.nameOf, ...narrowed(among, figure, resolution) };
    const after = { figure: row, nameOf: now.nameOf, ...narrowed(runs[1], row, resolution) };
    return { row, ...judge(before, after, { isOver, canStall, comparisons, unplaced }) };
  });
}

export function checkRows(sides: Sides, terms: RowTerms): Check {
  const { allowance, unplaced = [] } = terms;
  const show = (figure: number): string => formatValue(figure, allowance.unit);
  const all = changesOf(sides, { ...terms, findsSteps: true });
  const [failed, undecided, unsure] = ["fail", "undecided", "inconclusive"].map((wanted) =>
    all.filter(({ judged }) => judged.result === wanted),
  );
  const leftOut = distinctRuns(all);
  const check = { name: "each row", ...(leftOut.length > 0 && { leftOut }) };
  const allowed = `may grow by ${describeAllowance(allowance)}`;
  if (failed.length > 0) {
    const others = unsure.length > 0 ? `, and ${unsure.length} more within noise` : "";
    const finding = `${allowed}, but ${failed.length} grew more${others}`;
    return { ...check, result: "fail", finding, contributors: contributorsAmong(failed) };
  }
  if (undecided.length > 0) {
    const { row, value, reference } = mostGrown(undecided);
    const most = unplaced.reduce((sum, { self }) => sum + self, value);
    const finding =
      `${allowed}, but ${undecided.length} may have grown more: ${row.name} was ${show(reference)} ` +
      `and is between ${show(value)} and ${show(most)}, since a further ` +
      `${describeUnplaced(unplaced, show)} may belong to any row`;
    const known = { unplaced: unplaced.map(contributorOf), contributors: [] };
    return { ...check, result: "undecided", finding, ...known };
  }
  if (unsure.length === 0) {
    return {
      ...check,
      result: "pass",
      finding: `${allowed}, and none grew more`,
      contributors: [],
    };
  }
  // The row that grew most is the one worth settling.
  const most = mostGrown(unsure);
  const { runsNeeded } = most.judged;
  const grew = most.unexplained ? `, as ${most.row.name} did in most runs` : "";
  return {
    ...check,
    result: "inconclusive",
    ...(runsNeeded !== undefined && { runsNeeded }),
    finding: `${allowed}${grew || `, but ${unsure.length} grew more`}${doubts(most, show)}`,
    contributors: contributorsAmong(unsure),
  };
}

function mostGrown(changes: readonly Change[]): Change {
  const growthOf = ({ value, reference }: Change): number => value - reference;
  return changes.reduce((most, each) => (growthOf(each) > growthOf(most) ? each : most));
}

/** Each run that some row left out, with its largest weight in such a row. */
function distinctRuns(changes: readonly Change[]): LeftOut[] {
  const all = changes.flatMap(({ leftOut }) => leftOut).sort((a, b) => a.value - b.value);
  return [...new Map(all.map((each) => [each.run, each])).values()];
}

export function contributorsAmong(changes: readonly Change[]): Contributor[] {
  const rows = largest(
    changes.map(({ row, reference, value, judged: { result, runsNeeded, ...margin } }) => ({
      ...contributorOf(row),
      self: value,
      before: reference,
      delta: value - reference,
      ...margin,
    })),
  );
  // A large change within noise may be the cause all the same, but a small one is only clutter.
  const least = Math.max(...rows.map(({ delta = 0 }) => delta)) / 10;
  return rows.filter(({ significant = true, delta = 0 }) => significant || delta >= least);
}
