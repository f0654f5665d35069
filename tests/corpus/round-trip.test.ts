import { bySection, collectStacks, formatName, printable, read, toBytes } from "@profpipe/core";
import { folded } from "@profpipe/exporter-folded";
import { pprof } from "@profpipe/exporter-pprof";
import { speedscope } from "@profpipe/exporter-speedscope";
import { ownership } from "@profpipe/reducer-heap";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { corpusCaptures, everyImporter, fixtureCaptures } from "../support/captures.js";

const captures = [...corpusCaptures(), ...fixtureCaptures()].filter(
  ({ name }) => !/out-of-order|large/.test(name),
);
const formatsSeen = new Set();

/** The self value of each function, under the key that `keyOf` gives it. */
function selfValues({ entries, metrics }, metric, keyOf) {
  const column = metrics.findIndex(({ name }) => name === metric);
  const sums = new Map();
  for (const { stack, values } of entries) {
    const key = keyOf(stack?.frame.func ?? { name: "(none)", file: "", line: 0 });
    sums.set(key, (sums.get(key) ?? 0) + values[column]);
  }
  return sums;
}

const identity = ({ name, file, line }) => JSON.stringify([name, file, Math.max(line, 0)]);
const sum = (values) => [...values].reduce((a, b) => a + b, 0);

function expectClose(actual, expected, tolerance) {
  const keys = [...new Set([...actual.keys(), ...expected.keys()])];
  const pairs = keys.map((key) => [key, actual.get(key) ?? 0, expected.get(key) ?? 0]);
  expect(pairs.filter(([, a, b]) => !(Math.abs(a - b) < tolerance))).toEqual([]);
  expect(Math.abs(sum(actual.values()) - sum(expected.values()))).toBeLessThan(tolerance);
}

async function readBack(stacks, exporter) {
  const events = read(await toBytes(stacks, exporter), everyImporter());
  const result = await lastValueFrom(events.pipe(collectStacks({ from: events })));
  expect(events.captures[0].origin.format).toBe(exporter.name);
  // These two are about what was in the original, not about the export.
  const expected = ["empty", "mangled"];
  expect(events.captures[0].warnings.filter(({ code }) => !expected.includes(code))).toEqual([]);
  return result;
}

/** pprof and speedscope give back each function's name, file and line. */
async function expectSameFunctions(stacks, exporter, metrics, tolerance) {
  const back = await readBack(stacks, exporter);
  expect(back.metric).toBe(stacks.metric);
  for (const metric of metrics) {
    expect(back.metrics).toContainEqual(metric);
    const [actual, expected] = [back, stacks].map((each) =>
      selfValues(each, metric.name, identity),
    );
    expectClose(actual, expected, tolerance);
  }
}

/** Folded stacks have names alone, which may gain a place and lose punctuation. */
async function expectSameNames(stacks) {
  const figures = (report) =>
    [...selfValues(report, report.metric, (func) => JSON.stringify(func))]
      .filter(([, value]) => value !== 0)
      .map(([func, value]) => ({ name: formatName(JSON.parse(func)), value: value.toFixed(3) }));
  const expected = figures(stacks);
  if (expected.length === 0) return expect(await toBytes(stacks, folded())).toHaveLength(0);

  const actual = figures(await readBack(stacks, folded()));
  const valuesOf = (rows) => rows.map(({ value }) => value).sort();
  expect(valuesOf(actual)).toEqual(valuesOf(expected));
  const letters = (name) => name.replace(/[^a-z\d]/gi, "");
  const names = new Map(actual.map(({ value }) => [value, []]));
  for (const { name, value } of actual) names.get(value).push(letters(name));
  for (const { name, value } of expected) {
    const alike = names.get(value).some((other) => other.startsWith(letters(printable(name))));
    expect(alike, name).toBe(true);
  }
}

test.each(captures)("$name survives pprof, speedscope and folded", async ({ path }) => {
  const events = read(path, everyImporter());
  const collect = (from) => collectStacks({ from, keepOrder: true });
  const { sections } = await lastValueFrom(
    events.pipe(ownership(), bySection(collect, { from: events })),
  );
  formatsSeen.add(events.captures[0].origin.format);

  for (const stacks of sections) {
    const isWhole = stacks.entries.every(({ values }) => values.every(Number.isInteger));
    await expectSameFunctions(stacks, pprof(), stacks.metrics, isWhole ? 1e-3 : 1);
    const shown = stacks.metrics.filter(({ name }) => !stacks.ordered || name === stacks.metric);
    await expectSameFunctions(stacks, speedscope({ maxSiblings: Infinity }), shown, 1e-3);
    await expectSameNames(stacks);
  }
});

test("that covered every importer", () => {
  const names = everyImporter().map(({ name }) => name);
  expect([...formatsSeen].sort()).toEqual(names.sort());
});
