// Holds one figure, a total or the elapsed time, to that of the baseline.
import { formatValue } from "@profpipe/core";
import { describeAllowance, isBroken, limitOf } from "./allowance.js";
import type { RowTerms } from "./changes.js";
import { type Check, contributorOf } from "./check.js";
import { type Figure, over, resolutionOf, sumOf } from "./figure.js";
import { doubts, judge, type Outcome, plusMinus } from "./judge.js";
import { type BaselineRow, exceeds, totalOf } from "./rows.js";
import { levelsOf, type Selection, selectRuns } from "./selection.js";
import type { Sides } from "./sides.js";
import { describeUnplaced } from "./unplaced.js";

export interface Growth {
  readonly check: Check;
  /** The runs that it was judged by, of the baseline and of the run. */
  readonly runs: RowTerms["runs"];
}

interface GrowthTerms extends Pick<RowTerms, "allowance" | "canStall"> {
  readonly unplaced?: (runs: RowTerms["runs"]) => BaselineRow[];
}

export function checkGrowth(
  name: string,
  { old, now }: Sides,
  [before, after]: readonly [Figure, Figure],
  { allowance, canStall, unplaced: unplacedIn }: GrowthTerms,
): Growth {
  const show = (figure: number): string => formatValue(figure, allowance.unit);
  const outcomes = levelsOf(before, after).map((level) => {
    const runs: [Selection, Selection] = [
      selectRuns(before, level, after),
      selectRuns(after, undefined, over(before, level)),
    ];
    const unplaced = unplacedIn?.(runs) ?? [];
    const outcome = judge(
      { figure: before, nameOf: old.nameOf, ...runs[0] },
      { figure: after, nameOf: now.nameOf, ...runs[1] },
      {
        isOver: (reference, value) => isBroken(allowance, reference, value),
        canStall,
        unplaced,
        // That of both sides together, as in `diff`.
        resolution: resolutionOf(
          sumOf([over(before, runs[0].kept), over(after, runs[1].kept)].map(withoutRuns)),
        ),
      },
    );
    return { ...outcome, runs, unplaced };
  });
  const [lower, higher] = [outcomes[0], outcomes.at(1)];

  const { judged, reference, value, leftOut, runs, unplaced } = lower;
  const allowed = `allowed: ${describeAllowance(allowance)}`;
  const { level } = runs[0];
  const check: Check = {
    name,
    ...judged,
    value,
    limit: limitOf(allowance, reference),
    before: reference,
    finding: `${describeChange(lower, show)}; ${allowed}${doubts(lower, show)}`,
    contributors: [],
    ...(leftOut.length > 0 && { leftOut }),
    ...(level.length < (before.runs?.length ?? 0) && {
      level: { first: level[0] + 1, last: level[level.length - 1] + 1 },
    }),
  };
  if (judged.result === "undecided") {
    const upperBound = value + totalOf(unplaced);
    const finding =
      `was ${show(reference)} and is between ${show(value)} and ${show(upperBound)}, since a ` +
      `further ${describeUnplaced(unplaced, show)} may belong to it; ${allowed}`;
    return {
      check: { ...check, finding, upperBound, unplaced: unplaced.map(contributorOf) },
      runs,
    };
  }
  if (!higher || judged.result === "pass" || higher.judged.result === "fail")
    return { check, runs };
  const finding =
    `is ${show(value)}, and the baseline has a step before its last two runs, so its level is ` +
    `${show(reference)} or ${show(higher.reference)}; ${allowed}`;
  return { check: { ...check, result: "undecided", finding, runsNeeded: undefined }, runs };
}

function withoutRuns({ self, variance }: Figure): Figure {
  return { self, variance };
}

function describeChange(
  { reference: before, value: after, judged }: Outcome,
  show: (figure: number) => string,
): string {
  const margin = plusMinus(judged, show);
  if (!exceeds(after, before) && !exceeds(before, after))
    return `is unchanged at ${show(after)}${margin}`;
  const size = Math.abs(after - before);
  const showShare = (figure: number): string => formatValue(figure / Math.abs(before), "ratio");
  const share = before === 0 ? "" : ` (${showShare(size)}${plusMinus(judged, showShare)})`;
  const verb = after > before ? "grew" : "shrank";
  return `${verb} by ${show(size)}${margin}${share}, from ${show(before)} to ${show(after)}`;
}
