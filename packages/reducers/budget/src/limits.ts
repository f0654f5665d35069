import {
  formatValue,
  type Frame,
  perFrame,
  perPrefixId,
  type Stacks,
  type WeightedStack,
} from "@profpipe/core";
import {
  amountIn,
  isTime,
  nameTest,
  parseAmount,
  type Quantity,
  toRegExp,
} from "@profpipe/core/internal";
import { isExact, ofThreads, type Section, unplacedAmong } from "./account.js";
import { type Check, contributorOf, inSection, largest } from "./check.js";
import { resolutionOf, sumOf, zeroOf } from "./figure.js";
import { doubts, exactly, judge, plusMinus } from "./judge.js";
import { resumedWeight, withoutItsFrame } from "./lost-frames.js";
import { type BaselineRow, exceeds, sharesOf, totalOf } from "./rows.js";
import type { Run } from "./run.js";
import { narrowed, selectRuns } from "./selection.js";
import { allOver, byName, describeUnplaced, possibleRests, withOwnPadding } from "./unplaced.js";

/** A fixed budget. */
export interface BudgetRule {
  /**
   * Limits the rows whose name or file this regular expression matches, all together and with
   * what they call. Without it, the rule limits the total.
   */
  readonly match?: RegExp | string;
  readonly max: Quantity;
}

/** Checks the rule's own spelling at once, and a run later. */
export function limitChecker({ match, max }: BudgetRule): (run: Run) => Check[] {
  const amount = parseAmount("max", max);
  const pattern = match === undefined ? undefined : toRegExp("max", match);
  const name =
    match === undefined ? "total" : `"${typeof match === "string" ? match : match.source}"`;

  return (run) => {
    const limit = amountIn(amount, run.metric, run.origins[0].metrics);
    const checks = run.sections.flatMap((section): Check[] => {
      const check = checkLimit(section, run, limit, pattern);
      return check ? [{ name, ...inSection(section.name), ...check }] : [];
    });
    if (checks.length > 0) return checks;
    const rows = run.grouping.frames ? "function or file" : run.grouping.labels.join(" or ");
    return [{ name, result: "unmatched", limit, finding: `matches no ${rows}`, contributors: [] }];
  };
}

/** Undefined if the section has nothing for the rule. */
function checkLimit(
  section: Section,
  run: Run,
  limit: number,
  pattern: RegExp | undefined,
): Omit<Check, "name"> | undefined {
  const { metric, grouping } = run;
  const { account, sampled, runs } = section;
  const show = (figure: number): string => formatValue(figure, metric.unit);
  const zero = zeroOf(run.runs);
  const rests = account.filtered ? [] : (account.rests ?? []);
  const all = [...sharesOf(section, grouping), ...rests];
  const entries = pattern ? matching(section, run, pattern) : section.entries;
  const rows = pattern ? sharesOf(section, grouping, entries) : all;
  const sum = sumOf([zero, ...rows]);
  const total = sumOf([zero, ...all]);
  const usual = selectRuns(total);
  const selection = pattern ? narrowed(usual, sum, resolutionOf(sum)) : usual;

  const ofFrames = grouping.frames && pattern;
  const lost = ofFrames ? withoutItsFrame(section, entries, frameTest(ofFrames)) : [];
  const outside = allOver(
    [...withOwnPadding(unplacedFor(section, run, pattern && entries), section, entries), ...lost],
    selection.kept,
  );
  const unplaced = possibleRests(
    byName(outside),
    sampled,
    sum,
    (pattern !== undefined || account.filtered === true) && missesLarge(section),
  );
  const exact = !pattern && isExact(account, metric);
  const figure = exact && !runs ? { self: sum.self } : sum;
  const outcome = judge(
    exactly(limit),
    { figure, nameOf: (at) => runs?.[at] ?? "", ...selection },
    { isOver: (most, value) => exceeds(value, most), canStall: isTime(metric), unplaced },
  );
  const { judged, value, leftOut } = outcome;
  const check = { ...judged, value, limit, ...(leftOut.length > 0 && { leftOut }) };
  // However far a sample overrates a part, it is no more than the whole.
  const most = (total.runs ?? [total.self]).reduce((a, b) => Math.max(a, b));
  if (
    judged.result !== "pass" &&
    entries.length > 0 &&
    isExact(account, metric) &&
    !exceeds(most, limit)
  ) {
    const finding = `is at most the total of ${show(total.self)}, within its budget of ${show(limit)}`;
    return { result: "pass", value: total.self, limit, finding, contributors: [] };
  }
  if (judged.result === "undecided") {
    const upperBound = value + totalOf(unplaced);
    const finding =
      `is between ${show(value)} and ${show(upperBound)}, since ${describeUnplaced(unplaced, show)} ` +
      `may belong to it; its budget is ${show(limit)}`;
    return {
      ...check,
      upperBound,
      unplaced: unplaced.map(contributorOf),
      finding,
      contributors: [],
    };
  }
  // Where the program did nothing at all, any pattern has 0. Otherwise it may be mistyped.
  const isKnown = pattern ? run.isClean && unplaced.length === 0 : run.isClean || account.counted;
  if (entries.length === 0 && !isKnown) return undefined;

  const isOver = exceeds(value, limit);
  const against = isOver
    ? `over its budget of ${show(limit)} by ${show(value - limit)}`
    : `within its budget of ${show(limit)}`;
  // Filters that remove callers would make any stack look resumed.
  const resumed =
    ofFrames && !isOver && run.conditions.length === 0 ? resumedWeight(section, entries) : 0;
  const awaits = exceeds(value + resumed, limit) && !isOver;
  const caveat = awaits
    ? `; but if it is async, it lacks what it awaited of ${show(resumed)} that ran after an await`
    : "";
  return {
    ...check,
    ...(exact && { exact }),
    ...(awaits && { afterAwait: resumed }),
    finding: `is ${show(value)}${plusMinus(judged, show)}, ${against}${doubts(outcome, show)}${caveat}`,
    contributors: isOver ? largest(allOver(rows, selection.kept).map(contributorOf)) : [],
  };
}

/** True for a sample of one allocation in so many, which may miss an object of any size. */
function missesLarge({ accounts = [] }: Section): boolean {
  return accounts.some(({ variance }) => variance !== undefined);
}

/** The weight that may belong to a rule's `matches`, or else to the total, and is not in it. */
function unplacedFor(
  section: Section,
  { grouping: { frames, labels }, metric }: Run,
  matches: readonly WeightedStack[] | undefined,
): BaselineRow[] {
  const { rests = [], dropped = [], filtered } = section.account;
  if (!matches) return [...dropped, ...(filtered ? rests : [])];
  // An event that has lost frames still has its labels.
  if (!frames)
    return [...dropped, ...(labels.join() === "thread" ? ofThreads(rests, metric) : rests)];
  const own = new Set(matches);
  const others = section.entries.filter((entry) => !own.has(entry));
  return [...unplacedAmong(section, others), ...dropped, ...rests];
}

function matching(stacks: Stacks, { grouping, origins }: Run, pattern: RegExp): WeightedStack[] {
  const frameMatches = frameTest(pattern);
  const stackMatches = perPrefixId(0, (found, frame) => found || Number(frameMatches(frame)));
  // Without stacks of its own, an event has its category, type and class for frames.
  const usesFrames = grouping.frames !== undefined || !origins[0].hasStacks;
  return stacks.entries.filter(
    ({ stack, labels }) =>
      (usesFrames && stackMatches(stack) > 0) ||
      grouping.labels.some((key) => isMatch(pattern, labels[key])),
  );
}

function frameTest(pattern: RegExp): (frame: Frame) => boolean {
  const isNamed = nameTest(pattern);
  return perFrame(
    ({ func, displayPath }) =>
      isNamed(func) || [func.file, displayPath].some((text) => isMatch(pattern, text)),
  );
}

function isMatch(pattern: RegExp, text: string | number | undefined): boolean {
  return text !== undefined && text !== "" && pattern.test(String(text));
}
