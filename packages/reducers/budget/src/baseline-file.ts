import { encodeText, type Exporter, ProfpipeError } from "@profpipe/core";
import { isEnvironment, isTime } from "@profpipe/core/internal";
import type { BaselineAccount } from "./account.js";
import { type Baseline, type BaselineSection, sectionOf } from "./baseline.js";
import { type Figure, meanOf } from "./figure.js";
import { migrate } from "./older-baselines.js";
import { partsOf } from "./parts.js";
import type { Period } from "./period.js";
import { exceeds, keyOf, redactedRows, type BaselineRow, totalOf } from "./rows.js";

/**
 * Version 2 adds `idle`, 3 `runs`, and 4 `parts`, `period` and `account`. A file gets the lowest that
 * will do, which most releases read.
 */
const VERSIONS = [1, 2, 3, 4];
const IDLE = ["excluded", "included"] as const;

/** Writes a {@link Baseline} as JSON with one row to a line, which makes for small commits. */
export function baselineFile(): Exporter<Baseline> {
  return {
    apiVersion: 1,
    name: "baseline",
    description: "A small, sorted file to compare later runs with",
    accepts: ["sections"],
    export: (report) => encodeText(linesOf(report)),
  };
}

function* linesOf(baseline: Baseline): Iterable<string> {
  const { metric, unit, by, conditions, idle, runs, period, environment, sections } = baseline;
  const parts = partsOf(baseline) > 1 ? partsOf(baseline) : undefined;
  const json = JSON.stringify;
  if (conditions === undefined) {
    throw new ProfpipeError("usage", "a baseline file is made from the report of baseline()");
  }
  const isNew = parts ?? period ?? environment ?? sections.some(({ account }) => account);
  yield `{\n  "baselineVersion": ${isNew ? 4 : runs ? 3 : idle ? 2 : 1},\n`;
  const head = { metric, unit, by, conditions, idle, runs, parts, period, environment };
  for (const [key, value] of Object.entries(head)) {
    if (value !== undefined) yield `  "${key}": ${json(value)},\n`;
  }
  yield `  "sections": [`;
  for (const [i, { name, total, variance, account, rows }] of sections.entries()) {
    yield `${i > 0 ? "," : ""}\n    {\n`;
    if (name !== undefined) yield `      "name": ${json(name)},\n`;
    yield `      "total": ${total},\n`;
    if (variance !== undefined) yield `      "variance": ${variance},\n`;
    if (account) {
      const members = Object.entries(account).map(([key, value]) => `"${key}": ${json(value)}`);
      yield `      "account": {\n        ${members.join(",\n        ")}\n      },\n`;
    }
    yield `      "rows": [`;
    for (const [j, row] of rows.entries()) {
      yield `${j > 0 ? "," : ""}\n        ${json({ ...row, variance: undefined })}`;
    }
    yield "\n      ]\n    }";
  }
  yield "\n  ]\n}\n";
}

/**
 * Reads what {@link baselineFile} wrote.
 *
 * @param source - The file's name, for messages.
 */
export function parseBaseline(text: string, source: string = "baseline"): Baseline {
  const fail = (reason: string, hint = "Save the baseline again."): ProfpipeError =>
    new ProfpipeError("malformed", reason, { source, hint });
  let file: unknown;
  try {
    file = JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    const isConflict = /^<{7} /m.test(text);
    throw fail(isConflict ? "the baseline has a merge conflict" : "the baseline is not whole JSON");
  }
  if (!isRecord(file) || !isNumber(file.baselineVersion)) throw fail("this is not a baseline file");
  if (!VERSIONS.includes(file.baselineVersion)) {
    throw fail(
      `the baseline has version ${file.baselineVersion}, and this profpipe reads versions 1 to ${VERSIONS.at(-1)}`,
      "Upgrade profpipe, or save the baseline again.",
    );
  }

  const { metric, unit, by, conditions, parts, period, environment, sections } = file;
  const hasHead =
    isText(metric) && isText(unit) && isList(by, isText) && isList(conditions, isText);
  if (!hasHead) throw fail('the baseline lacks "metric", "unit", "by" or "conditions"');
  const idle = file.baselineVersion === 1 ? undefined : IDLE.find((each) => each === file.idle);
  const needsIdle =
    file.baselineVersion === 2 || (file.baselineVersion > 2 && isTime({ name: metric, unit }));
  if (needsIdle && !idle) throw fail('the baseline lacks "idle"');
  const hasOneRun = file.baselineVersion < 3 || (file.baselineVersion > 3 && !("runs" in file));
  const runs = hasOneRun ? undefined : Number(file.runs);
  if (runs !== undefined && !isSeveral(runs)) throw fail('the baseline lacks "runs"');
  if (parts !== undefined && !isSeveral(parts))
    throw fail('the baseline has a fault in its "parts"');
  if (period !== undefined && !isPeriod(period))
    throw fail('the baseline has a fault in its "period"');
  if (environment !== undefined && !isEnvironment(environment))
    throw fail('the baseline has a fault in its "environment"');
  if (!isList(sections, isSection)) throw fail('the baseline has a fault in its "sections"');
  if (sections.length === 0) throw fail("the baseline is empty");
  if (hasRepeats(sections.map(({ name }) => name))) throw fail("the baseline has a section twice");
  for (const { total, rows, account = {} } of sections) {
    const { rests = [], unplaced = [], dropped = [], elapsed } = account;
    const beside = [
      ...rests,
      ...unplaced,
      ...dropped,
      ...(elapsed ? [{ ...elapsed, name: "elapsed" }] : []),
    ];
    if (hasRepeats(rows.map(keyOf))) throw fail("the baseline has a row twice");
    const odd = [...rows, ...beside].find((row) => !hasRuns(row, runs));
    if (odd) throw fail(`the row "${odd.name}" is not the mean of ${runs ?? "any"} runs`);
    const sum = totalOf(rows);
    if (differ(sum, total)) {
      throw fail(`the baseline's rows add up to ${sum}, and not to its total of ${total}`);
    }
  }
  const tables = sections.map((each) => sectionOf(each.name, redactedRows(each.rows), unit, each));
  const baseline: Baseline = {
    kind: "sections",
    source,
    metric,
    unit,
    by,
    conditions,
    ...(idle && { idle }),
    ...(runs && { runs }),
    ...(parts && { parts }),
    ...(period && { period }),
    ...(environment && { environment }),
    sections: tables,
    origins: [],
  };
  return migrate(baseline, file.baselineVersion);
}

function hasRuns({ self, runs }: Figure, count: number | undefined): boolean {
  if (count === undefined || !isList(runs, isNumber)) return count === runs;
  return runs.length === count && !differ(meanOf(runs), self);
}

const differ = (a: number, b: number): boolean => exceeds(a, b) || exceeds(b, a);
const isText = (value: unknown): value is string => typeof value === "string";
const isNumber = (value: unknown): value is number => Number.isFinite(value);
const isSeveral = (value: unknown): value is number => Number.isInteger(value) && Number(value) > 1;
const hasRepeats = (keys: readonly unknown[]): boolean => new Set(keys).size < keys.length;

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isList<T>(value: unknown, isItem: (item: unknown) => item is T): value is T[] {
  return Array.isArray(value) && value.every(isItem);
}

type SavedSection = Pick<BaselineSection, "name" | "total" | "variance" | "account" | "rows">;

function isSection(value: unknown): value is SavedSection {
  if (!isRecord(value)) return false;
  const { name = "", total, variance = 0, account = {}, rows } = value;
  const hasFigures = isNumber(total) && isNumber(variance) && variance >= 0;
  return isText(name) && hasFigures && isAccount(account) && isList(rows, isShare);
}

function isAccount(value: unknown): value is BaselineAccount {
  if (!isRecord(value)) return false;
  const { counted = true, filtered = true, rests = [], unplaced = [], dropped = [] } = value;
  const { elapsed = { self: 0 } } = value;
  return (
    [counted, filtered].every((flag) => flag === true) &&
    [rests, unplaced, dropped].every((rows) => isList(rows, isShare)) &&
    isRecord(elapsed) &&
    isShare({ ...elapsed, name: "" })
  );
}

function isPeriod(period: unknown): period is Period {
  return isRecord(period) && isNumber(period.value) && period.value > 0 && isText(period.unit);
}

function isShare(value: unknown): value is BaselineRow {
  if (!isRecord(value)) return false;
  const { name, file = "", line = 0, labels = {}, self, variance = 0 } = value;
  const isLabel = (label: unknown): boolean => label === null || isText(label) || isNumber(label);
  const hasLabels = isRecord(labels) && Object.values(labels).every(isLabel);
  return isText(name) && isText(file) && [line, self, variance].every(isNumber) && hasLabels;
}
