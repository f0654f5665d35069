import { formatValue, NONE, ProfpipeError } from "@profpipe/core";
import { type Baseline, baselineOf, checkComparable } from "./baseline.js";
import { type Check, type Contributor, inSection, largest } from "./check.js";
import { amountIn, parseAmount, type Quantity } from "./quantity.js";
import { exceeds, keyOf, type BaselineRow, totalOf } from "./rows.js";
import type { Run } from "./run.js";
import { asInVersion1 } from "./version-1.js";

interface GrowthOptions {
  readonly maxGrowth?: string;
  readonly minDelta?: Quantity;
  readonly eachRow?: boolean;
}

interface Allowance {
  /** The most that a figure may become. */
  limit(before: number): number;
  isBroken(before: number, after: number): boolean;
  /** For people: `5.0%`. */
  readonly text: string;
  readonly show: (figure: number) => string;
}

/** Checks the options' own spelling at once, and a run later. */
export function growthChecker(before: Baseline, options: GrowthOptions): (run: Run) => Check[] {
  const allowanceFor = parseAllowance(options);
  return (run) => {
    const isOld = before.idle === undefined && run.idle !== undefined;
    const after = baselineOf(isOld ? asInVersion1(run) : run);
    checkComparable(before, after);
    if (options.eachRow) checkHasRows(after);
    const allowance = allowanceFor(run);
    const earlier = new Map(before.sections.map((section) => [section.name, section]));
    const checks = after.sections.flatMap(({ name, rows }) => {
      const old = earlier.get(name)?.rows ?? [];
      earlier.delete(name);
      const found = [checkTotal(old, rows, allowance)];
      if (options.eachRow) found.push(checkRows(old, rows, allowance));
      return found.map((check) => ({ ...check, ...inSection(name) }));
    });
    // A log that ends between two sections looks whole, and only the baseline can tell.
    const missing = [...earlier.values()].map(({ name, total }): Check => ({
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

/** True when the run leaves idle time out, but the baseline was saved with it in version 1. */
export function predatesIdleRule(before: Baseline, run: Run): boolean {
  return before.idle === undefined && run.idle === "excluded";
}

/** With no frames or no files in the data, "each row" would be the total once more. */
function checkHasRows({ sections, by, source }: Baseline): void {
  const rows = sections.flatMap((section) => section.rows);
  const isNameless = ({ name, file, labels }: BaselineRow): boolean =>
    (name === NONE || name === "") && !file && !labels;
  if (rows.length === 0 || !rows.every(isNameless)) return;
  const reason = `no event has a ${by.join(" or ")}, so there are no rows to hold to a limit`;
  throw new ProfpipeError("usage", reason, { source });
}

function parseAllowance({
  maxGrowth = "0%",
  minDelta = 0,
}: GrowthOptions): (run: Run) => Allowance {
  const growth = parseAmount("max-growth", maxGrowth);
  const noise = parseAmount("min-delta", minDelta);
  if (growth.unit === undefined && growth.value !== 0) {
    throw new ProfpipeError("usage", `${growth.given} has no unit`, {
      hint: `Write ${maxGrowth}% for a percentage. For a plain count, use min-delta.`,
    });
  }
  return ({ metric, origins: [{ metrics }] }) => {
    const show = (figure: number): string => formatValue(figure, metric.unit);
    const isRatio = growth.unit === "ratio";
    const most = isRatio ? growth.value : amountIn(growth, metric, metrics);
    const least = amountIn(noise, metric, metrics);
    const grown = (before: number): number => before + (isRatio ? most * Math.abs(before) : most);
    return {
      limit: (before) => Math.max(grown(before), before + least),
      isBroken: (before, after) => exceeds(after, grown(before)) && !exceeds(before + least, after),
      text:
        (isRatio ? `${Number((most * 100).toPrecision(12))}%` : show(most)) +
        (least > 0 ? ` or under ${show(least)}` : ""),
      show,
    };
  };
}

function checkTotal(
  old: readonly BaselineRow[],
  now: readonly BaselineRow[],
  allowance: Allowance,
): Check {
  const [before, value] = [totalOf(old), totalOf(now)];
  const isBroken = allowance.isBroken(before, value);
  return {
    name: "total",
    result: isBroken ? "fail" : "pass",
    value,
    limit: allowance.limit(before),
    before,
    finding: `${describeChange(before, value, allowance)}; allowed: ${allowance.text}`,
    contributors: isBroken ? largest(changes(old, now)) : [],
  };
}

function checkRows(
  old: readonly BaselineRow[],
  now: readonly BaselineRow[],
  allowance: Allowance,
): Check {
  const over = changes(old, now).filter(({ before, self }) => allowance.isBroken(before, self));
  return {
    name: "each row",
    result: over.length > 0 ? "fail" : "pass",
    finding: `may grow by ${allowance.text}, ${over.length > 0 ? `but ${over.length}` : "and none"} grew more`,
    contributors: largest(over),
  };
}

function describeChange(before: number, after: number, { show }: Allowance): string {
  if (!exceeds(after, before) && !exceeds(before, after)) return `is unchanged at ${show(after)}`;
  const size = Math.abs(after - before);
  const share = before === 0 ? "" : ` (${formatValue(size / Math.abs(before), "ratio")})`;
  const verb = after > before ? "grew" : "shrank";
  return `${verb} by ${show(size)}${share}, from ${show(before)} to ${show(after)}`;
}

function changes(
  old: readonly BaselineRow[],
  now: readonly BaselineRow[],
): (Contributor & { before: number })[] {
  const earlier = new Map(old.map((row) => [keyOf(row), row.self]));
  return now.map((row) => {
    const before = earlier.get(keyOf(row)) ?? 0;
    return { ...row, before, delta: row.self - before };
  });
}
