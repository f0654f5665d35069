import { isTime, NOT_SAMPLED } from "@profpipe/core/internal";
import { isExact, statesElapsed } from "./account.js";
import { type Allowance, type AllowanceOptions, parseAllowance } from "./allowance.js";
import { type Baseline, baselineOf } from "./baseline.js";
import { type Change, changesOf, checkRows, contributorsAmong, type RowTerms } from "./changes.js";
import { type Check, inSection } from "./check.js";
import { checkComparable, checkCounts, checkHasRows } from "./comparable.js";
import { checkGrowth, type Growth } from "./figure-growth.js";
import { over } from "./figure.js";
import { checkMapping } from "./mapping.js";
import { migrationOf } from "./older-baselines.js";
import { partsOf } from "./parts.js";
import { totalOf } from "./rows.js";
import type { Run } from "./run.js";
import { scaledUpBaseline } from "./scale-baseline.js";
import { type Sides, sidesOf, unplacedGrowth } from "./sides.js";
import { growthOf } from "./unplaced.js";

interface GrowthOptions extends AllowanceOptions {
  readonly eachRow?: boolean;
  readonly parts?: boolean;
  readonly estimate?: boolean;
}

/** Checks the options' own spelling at once, and a run later. */
export function growthChecker(given: Baseline, options: GrowthOptions): (run: Run) => Check[] {
  const allowanceFor = parseAllowance(options);
  const before = options.estimate === false ? given : scaledUpBaseline(given);
  return (run) => {
    const after = baselineOf(migrationOf(before)?.adapt(run) ?? run);
    checkCounts(before, after, options.parts);
    checkComparable(before, after);
    // A run without events has no names.
    if (!run.isClean) checkMapping(before, after, options.eachRow);
    if (options.eachRow) checkHasRows(after);
    const allowance = allowanceFor(run);
    const canStall = isTime(run.metric);

    const checks = after.sections.flatMap((section, i) => {
      const sides = sidesOf(before, after, section, run.sections[i].sampled);
      const { check, runs } = checkTotal(sides, allowance, run);
      const found = [check];
      if (options.eachRow) {
        const unplaced = unplacedGrowth(sides, runs, true);
        found.push(checkRows(sides, { allowance, canStall, runs, unplaced }));
      }
      // Without idle samples, their span is the busy time once more.
      if (statesElapsed(run.sections[i]) || run.idleWeight > 0) {
        found.push(...checkElapsed(sides, allowance, after, run));
      }
      return found.map((each) => ({ ...each, ...inSection(section.name) }));
    });
    // A log that ends between two sections looks whole, and only the baseline can tell.
    const missing = before.sections
      .filter(({ name }) => !after.sections.some((section) => section.name === name))
      .map(({ name, total }): Check => ({
        name: "total",
        ...inSection(name),
        result: "unmatched",
        before: total,
        finding: "is in the baseline, but not in this run",
        contributors: [],
      }));
    return [...checks, ...missing];
  };
}

function checkTotal(sides: Sides, allowance: Allowance, { metric, runs: count }: Run): Growth {
  const { old, now, areWhole } = sides;
  const canStall = isTime(metric);
  const exact = areWhole && [old, now].every(({ account }) => isExact(account, metric));
  const after = exact && !count ? { self: now.total.self } : now.total;
  const { check, runs } = checkGrowth("total", sides, [old.total, after], {
    allowance,
    canStall,
    unplaced: (runs) => unplacedGrowth(sides, runs, false),
  });
  const isOver = check.result === "fail" || check.result === "inconclusive";
  const changes = isOver
    ? [...changesOf(sides, { allowance, canStall, runs }), ...missedGrowth(sides, runs)]
    : [];
  const contributors = contributorsAmong(changes);
  return { check: { ...check, ...(exact && { exact }), contributors }, runs };
}

/** The growth of a counted total that its samples do not show. */
function missedGrowth({ old, now, areWhole, sampled }: Sides, runs: RowTerms["runs"]): Change[] {
  const [before, after] = [old, now].map(({ account: { rests = [] } }, side) =>
    rests.filter(({ name }) => name === NOT_SAMPLED).map((row) => over(row, runs[side].kept)),
  );
  if (!areWhole || growthOf(before, after, sampled).length === 0) return [];
  const judged = { result: "fail", ...(after[0].runs && { significant: true }) } as const;
  return [{ row: after[0], reference: totalOf(before), value: after[0].self, judged, leftOut: [] }];
}

/** A single capture's start, input and end vary by this much, beside its work. */
const JITTER_NANOSECONDS = 50e6;
const JITTER_SHARE = 0.01;

function checkElapsed(sides: Sides, ofMetric: Allowance, { period }: Baseline, run: Run): Check[] {
  const [before, after] = [sides.old.account.elapsed, sides.now.account.elapsed];
  if (!before || !after) return [];
  const unit = "nanoseconds";
  // Amounts are in the metric's unit, which may be samples.
  const perSample =
    period?.unit === unit ? period.value : before.self / (sides.old.total.self || 1);
  const scale = ofMetric.unit === unit ? 1 : perSample;
  const jitter = Math.max(
    (JITTER_NANOSECONDS * Math.sqrt(partsOf(run))) / (run.origins[0].per?.count ?? 1),
    JITTER_SHARE * before.self,
  );
  const allowance = {
    ...ofMetric,
    unit,
    most: ofMetric.most * (ofMetric.isRatio ? 1 : scale),
    least: Math.max(ofMetric.least * scale, run.runs ? 0 : jitter),
  };
  const { check } = checkGrowth("elapsed", sides, [before, after], { allowance, canStall: true });
  return [{ ...check, unit }];
}
