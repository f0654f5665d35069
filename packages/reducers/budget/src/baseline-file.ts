import { encodeText, type Exporter, ProfpipeError } from "@profpipe/core";
import { type Baseline, sectionOf } from "./baseline.js";
import { exceeds, keyOf, meanOf, redactedRows, type BaselineRow, totalOf } from "./rows.js";
import { isTime } from "./run.js";

/** Version 2 adds `idle`, and 3 `runs`. A file gets the lowest that will do, which most releases read. */
const VERSIONS = [1, 2, 3];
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
  const { metric, unit, by, conditions, idle, runs, sections } = baseline;
  const json = JSON.stringify;
  if (conditions === undefined) {
    throw new ProfpipeError("usage", "a baseline file is made from the report of baseline()");
  }
  yield `{\n  "baselineVersion": ${runs ? 3 : idle ? 2 : 1},\n`;
  for (const [key, value] of Object.entries({ metric, unit, by, conditions, idle, runs })) {
    if (value !== undefined) yield `  "${key}": ${json(value)},\n`;
  }
  yield `  "sections": [`;
  for (const [i, { name, total, rows }] of sections.entries()) {
    yield `${i > 0 ? "," : ""}\n    {\n`;
    if (name !== undefined) yield `      "name": ${json(name)},\n`;
    yield `      "total": ${total},\n      "rows": [`;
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

  const { metric, unit, by, conditions, sections } = file;
  const hasHead =
    isText(metric) && isText(unit) && isList(by, isText) && isList(conditions, isText);
  if (!hasHead) throw fail('the baseline lacks "metric", "unit", "by" or "conditions"');
  const idle = file.baselineVersion === 1 ? undefined : IDLE.find((each) => each === file.idle);
  const needsIdle =
    file.baselineVersion === 2 || (file.baselineVersion > 2 && isTime({ name: metric, unit }));
  if (needsIdle && !idle) throw fail('the baseline lacks "idle"');
  const runs = file.baselineVersion < 3 ? undefined : Number(file.runs);
  if (runs !== undefined && !(Number.isInteger(runs) && runs > 1))
    throw fail('the baseline lacks "runs"');
  if (!isList(sections, isSection)) throw fail('the baseline has a fault in its "sections"');
  if (sections.length === 0) throw fail("the baseline is empty");
  if (hasRepeats(sections.map(({ name }) => name))) throw fail("the baseline has a section twice");
  for (const { total, rows } of sections) {
    if (hasRepeats(rows.map(keyOf))) throw fail("the baseline has a row twice");
    const odd = rows.find((row) => !hasRuns(row, runs));
    if (odd) throw fail(`the row "${odd.name}" is not the mean of ${runs ?? "any"} runs`);
    const sum = totalOf(rows);
    if (differ(sum, total)) {
      throw fail(`the baseline's rows add up to ${sum}, and not to its total of ${total}`);
    }
  }
  const tables = sections.map(({ name, rows }) => sectionOf(name, redactedRows(rows), unit));
  return {
    kind: "sections",
    source,
    metric,
    unit,
    by,
    conditions,
    ...(idle && { idle }),
    ...(runs && { runs }),
    sections: tables,
    origins: [],
  };
}

function hasRuns({ self, runs }: BaselineRow, count: number | undefined): boolean {
  if (count === undefined || !isList(runs, isNumber)) return count === runs;
  return runs.length === count && !differ(meanOf(runs), self);
}

const differ = (a: number, b: number): boolean => exceeds(a, b) || exceeds(b, a);
const isText = (value: unknown): value is string => typeof value === "string";
const isNumber = (value: unknown): value is number => Number.isFinite(value);
const hasRepeats = (keys: readonly unknown[]): boolean => new Set(keys).size < keys.length;

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isList<T>(value: unknown, isItem: (item: unknown) => item is T): value is T[] {
  return Array.isArray(value) && value.every(isItem);
}

function isSection(value: unknown): value is { name?: string; total: number; rows: BaselineRow[] } {
  if (!isRecord(value)) return false;
  const { name = "", total, rows } = value;
  return isText(name) && isNumber(total) && isList(rows, isShare);
}

function isShare(value: unknown): value is BaselineRow {
  if (!isRecord(value)) return false;
  const { name, file = "", line = 0, labels = {}, self, variance = 0 } = value;
  const isLabel = (label: unknown): boolean => label === null || isText(label) || isNumber(label);
  const hasLabels = isRecord(labels) && Object.values(labels).every(isLabel);
  return isText(name) && isText(file) && [line, self, variance].every(isNumber) && hasLabels;
}
