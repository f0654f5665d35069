import {
  caveatsOf,
  formatLocation,
  formatName,
  formatValue,
  NONE,
  printable,
  type Unit,
} from "@profpipe/core";
import type { Verdict } from "./budget.js";
import { type Contributor, titleOf } from "./check.js";

/** A longer name overflows rather than padding every other line. */
const WIDEST_PADDING = 40;

const MARKS = {
  pass: "pass",
  fail: "FAIL",
  unmatched: "FAIL",
  undecided: "UNDECIDED",
  inconclusive: "inconclusive",
};

/** A verdict in a few lines for a log: one for each check, and the contributors to each failure. */
export function formatVerdict(verdict: Verdict): string {
  const { metric, unit, rows } = verdict;
  const lines = rows.flatMap((check) => [
    `${MARKS[check.result]}  ${(check.unit ?? unit) === unit ? metric : "time"}: ${titleOf(check)} ${check.finding}`,
    ...contributorLines(check.contributors, unit),
  ]);
  return [...lines, ...caveatsOf(verdict)].map((line) => `${printable(line)}\n`).join("");
}

/** Throws an error that says what did not pass, which any test runner shows as a failed test. */
export function assertPassed(verdict: Verdict): void {
  if (verdict.passed) return;
  const rows = verdict.rows.filter(({ result }) => result !== "pass");
  throw new Error(formatVerdict({ ...verdict, rows }).trimEnd());
}

function contributorLines(contributors: readonly Contributor[], unit: Unit): string[] {
  const figures = contributors.map(({ self, delta }) =>
    delta === undefined ? formatValue(self, unit) : `+${formatValue(delta, unit)}`,
  );
  const margins = contributors.map(({ samplingError, noise = samplingError }) =>
    noise === undefined ? "" : ` ±${formatValue(noise, unit)}`,
  );
  const names = contributors.map((row) => printable(formatName(row)));
  const figureWidth = widest(figures);
  const nameWidth = Math.min(widest(names), WIDEST_PADDING);
  return contributors.map((row, i) => {
    const labels = Object.values(row.labels ?? {}).map((value) => value ?? NONE);
    const location = row.file === row.name ? "" : formatLocation(row);
    const words = [
      names[i].padEnd(nameWidth),
      ...labels,
      location,
      row.before === 0 ? "(from 0)" : "",
      row.significant === false ? "(within noise)" : "",
    ];
    const text = words.filter((word) => word !== "").join("  ");
    const figure = figures[i].padStart(figureWidth) + margins[i].padEnd(widest(margins));
    return `      ${figure}  ${text}`.trimEnd();
  });
}

function widest(texts: readonly string[]): number {
  return texts.reduce((most, { length }) => Math.max(most, length), 0);
}
