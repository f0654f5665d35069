import {
  formatValue,
  type Frame,
  perFrame,
  perPrefixId,
  ProfpipeError,
  type Stacks,
  type WeightedStack,
} from "@profpipe/core";
import { contributorOf, inSection, largest, type RunsCheck } from "./check.js";
import { judge, plusMinus, settling } from "./judge.js";
import { amountIn, parseAmount, type Quantity } from "./quantity.js";
import { exceeds, sharesOf, sumOf } from "./rows.js";
import type { Run } from "./run.js";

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
export function limitChecker({ match, max }: BudgetRule): (run: Run) => RunsCheck[] {
  const amount = parseAmount("max", max);
  const pattern = match === undefined ? undefined : toRegExp(match);
  const name =
    match === undefined ? "total" : `"${typeof match === "string" ? match : match.source}"`;

  return (run) => {
    const limit = amountIn(amount, run.metric, run.origins[0].metrics);
    const show = (figure: number): string => formatValue(figure, run.metric.unit);
    const checks = run.sections.flatMap((stacks): RunsCheck[] => {
      const entries = pattern ? matching(stacks, run, pattern) : stacks.entries;
      if (entries.length === 0 && !run.isClean) return [];
      const shares = sharesOf(stacks, run.grouping, entries);
      const sum = sumOf(shares);
      const value = sum.self;
      const isOver = exceeds(value, limit);
      const judged = judge(isOver, { self: limit, variance: 0 }, sum);
      const is = `is ${show(value)}${plusMinus(judged, show)}`;
      const finding = isOver
        ? `${is}, over its budget of ${show(limit)} by ${show(value - limit)}${settling(judged)}`
        : `${is}, within its budget of ${show(limit)}`;
      const contributors = isOver ? largest(shares.map(contributorOf)) : [];
      return [{ name, ...inSection(stacks.name), ...judged, value, limit, finding, contributors }];
    });
    if (checks.length > 0) return checks;
    const rows = run.grouping.frames ? "function or file" : run.grouping.labels.join(" or ");
    return [{ name, result: "unmatched", limit, finding: `matches no ${rows}`, contributors: [] }];
  };
}

function matching(stacks: Stacks, { grouping, origins }: Run, pattern: RegExp): WeightedStack[] {
  const matches = (text: string | number | undefined): boolean =>
    text !== undefined && text !== "" && pattern.test(String(text));
  const frameMatches = perFrame(({ func, displayPath }: Frame) =>
    [func.name, func.file, displayPath].some(matches),
  );
  const stackMatches = perPrefixId(0, (found, frame) => found || Number(frameMatches(frame)));
  // Without stacks of its own, an event has its category, type and class for frames.
  const usesFrames = grouping.frames !== undefined || !origins[0].hasStacks;
  return stacks.entries.filter(
    ({ stack, labels }) =>
      (usesFrames && stackMatches(stack) > 0) ||
      grouping.labels.some((key) => matches(labels[key])),
  );
}

function toRegExp(match: RegExp | string): RegExp {
  if (typeof match !== "string") return new RegExp(match, match.flags.replace(/[gy]/g, ""));
  if (match === "") throw new ProfpipeError("usage", "a rule's pattern is empty");
  try {
    return new RegExp(match);
  } catch (cause) {
    throw new ProfpipeError("usage", `the rule's pattern "${match}" is not a regular expression`, {
      hint: "Put a backslash before ( ) [ ] { } * + or ? to match the sign itself.",
      cause,
    });
  }
}
