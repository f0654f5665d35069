import { formatValue, NONE, ProfpipeError } from "@profpipe/core";
import { type Baseline, baselineOf, checkComparable } from "./baseline.js";
import { type Contributor, contributorOf, inSection, largest, type RunsCheck } from "./check.js";
import { judge, type Judgement, plusMinus, settling } from "./judge.js";
import { amountIn, parseAmount, type Quantity } from "./quantity.js";
import { exceeds, keyOf, type BaselineRow, type Figure, sumOf } from "./rows.js";
import { isSum, type Run } from "./run.js";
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
export function growthChecker(before: Baseline, options: GrowthOptions): (run: Run) => RunsCheck[] {
  const allowanceFor = parseAllowance(options);
  return (run) => {
    const isOld = before.idle === undefined && run.idle !== undefined;
    const after = baselineOf(isOld ? asInVersion1(run) : run);
    checkRuns(before, run);
    checkComparable(before, after);
    if (options.eachRow) checkHasRows(after);
    const allowance = allowanceFor(run);
    const earlier = new Map(before.sections.map((section) => [section.name, section]));
    const checks = after.sections.flatMap(({ name, rows }) => {
      const old = { rows: earlier.get(name)?.rows ?? [], zero: zeroOf(before) };
      const now = { rows, zero: zeroOf(after) };
      earlier.delete(name);
      const found = [checkTotal(old, now, allowance)];
      if (options.eachRow) found.push(checkRows(old, now, allowance));
      return found.map((check) => ({ ...check, ...inSection(name) }));
    });
    // A log that ends between two sections looks whole, and only the baseline can tell.
    const missing = [...earlier.values()].map(({ name, total }): RunsCheck => ({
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

function checkRuns({ runs, source }: Baseline, run: Run): void {
  if (run.runs && !runs) {
    throw new ProfpipeError("usage", "the baseline has one run, which says nothing of its noise", {
      source,
      hint: "Save it again from a folder of repeats, with --runs.",
    });
  }
  if (!runs || !isSum(run)) return;
  const reason = `the baseline is the mean of ${runs} runs, but these captures would be added up`;
  throw new ProfpipeError("usage", reason, {
    source,
    hint: "Give --runs to take each as one run.",
  });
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

/** One section of a baseline or of the run. */
interface Side {
  readonly rows: readonly BaselineRow[];
  /** The figure of a row that it lacks. */
  readonly zero: Figure;
}

function zeroOf({ runs }: Baseline): Figure {
  return { self: 0, runs: runs === undefined ? runs : Array<number>(runs).fill(0) };
}

function checkTotal(old: Side, now: Side, allowance: Allowance): RunsCheck {
  const [before, after] = [old, now].map(({ rows, zero }) => sumOf([zero, ...rows]));
  const isBroken = allowance.isBroken(before.self, after.self);
  const judged = judge(isBroken, before, after);
  const change = describeChange(before.self, after.self, judged, allowance);
  return {
    name: "total",
    ...judged,
    value: after.self,
    limit: allowance.limit(before.self),
    before: before.self,
    finding: `${change}; allowed: ${allowance.text}${settling(judged)}`,
    contributors: isBroken ? contributorsAmong(changes(old, now, allowance)) : [],
  };
}

function checkRows(old: Side, now: Side, allowance: Allowance): RunsCheck {
  const all = changes(old, now, allowance);
  const [failed, unsure] = ["fail", "inconclusive"].map((wanted) =>
    all.filter(({ result }) => result === wanted),
  );
  const allowed = `may grow by ${allowance.text}`;
  if (failed.length > 0 || unsure.length === 0) {
    const others = unsure.length > 0 ? `, and ${unsure.length} more within noise` : "";
    return {
      name: "each row",
      result: failed.length > 0 ? "fail" : "pass",
      finding: `${allowed}, ${failed.length > 0 ? `but ${failed.length}` : "and none"} grew more${others}`,
      contributors: contributorsAmong(failed),
    };
  }
  // The row that grew most is the one worth settling.
  const { runsNeeded } = unsure.reduce((most, row) => (row.delta > most.delta ? row : most));
  return {
    name: "each row",
    result: "inconclusive",
    runsNeeded,
    finding: `${allowed}, but ${unsure.length} grew more${settling({ runsNeeded })}`,
    contributors: contributorsAmong(unsure),
  };
}

function describeChange(
  before: number,
  after: number,
  judged: Judgement,
  { show }: Allowance,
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

type Change = Contributor & Judgement & { readonly delta: number };

function changes(old: Side, now: Side, allowance: Allowance): Change[] {
  const earlier = new Map(old.rows.map((row) => [keyOf(row), row]));
  const partners = now.rows.map((row) => earlier.get(keyOf(row)) ?? old.zero);
  const comparisons = earlier.size + partners.filter((row) => row === old.zero).length;
  return now.rows.map((row, i) => {
    const before = partners[i].self;
    const judged = judge(allowance.isBroken(before, row.self), partners[i], row, comparisons);
    return { ...contributorOf(row), before, delta: row.self - before, ...judged };
  });
}

function contributorsAmong(changes: readonly Change[]): Contributor[] {
  const rows = largest(changes.map(({ result, runsNeeded, ...row }) => row));
  // A large change within noise may be the cause all the same, but a small one is only clutter.
  const least = Math.max(...rows.map(({ delta = 0 }) => delta)) / 10;
  return rows.filter(({ significant = true, delta = 0 }) => significant || delta >= least);
}
