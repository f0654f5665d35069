import { framesOf, read } from "@profpipe/core";
import { weightsOf } from "@profpipe/testing";
import { expect, test } from "vitest";
import { everyImporter } from "../support/captures.js";
import { profpipe, profpipeJson } from "../support/cli.js";
import { bytesOf, corpus, textOf } from "../support/paths.js";

const path = (name) => corpus(`../cases/${name}`);
/** As bytes, so that no name gives the format away. */
const open = (name) => read(bytesOf(path(name)), everyImporter());
const topOf = (name, ...flags) =>
  profpipeJson(["top", "-", ...flags], { input: bytesOf(path(name)) });

test.each([
  ["chrome/trace.json", 500, { busy: 313, "(idle)": 177 }],
  ["public/speedscope/chrome/116.json", 1600, { gamma: 67, beta: 63, delta: 61 }],
  ["public/speedscope/chrome/70-worker.json", 3380, { banana: 142, gamma: 105 }],
  ["v8/head-tree.cpuprofile", 4, { price: 3, serve: 1 }],
  ["perf/no-times.txt", 2, { price: 2 }],
])("%s has %d samples", (name, samples, selves) => {
  const { total, rows } = topOf(name, "--metric", "samples");
  expect(total).toBe(samples);
  for (const [name, self] of Object.entries(selves)) {
    expect(rows.find((row) => row.name === name).self).toBe(self);
  }
});

test("a trace that lacks nodes gives a result and a warning", () => {
  const [{ warnings }] = topOf("public/speedscope/chrome/141.json").captures;
  expect(warnings).toMatchObject([{ code: "lost-nodes" }]);
});

test.each([
  ["open-begin", 1],
  ["lost-begin", 2],
  ["async", 2],
  ["bad-dur", 2],
])("%s.json, which has lost time, passes no budget", (name, status) => {
  expect(profpipe(["check", path(`chrome/${name}.json`), "--max", "2ms"])).toMatchObject({
    status,
    stderr: expect.stringMatching(/^warning: .* event\(s\)/),
  });
});

// In microseconds, by the files' own figures.
test.each([
  ["chrome/two-clocks.json", { resolve: 3000, emit: 1000 }],
  ["chrome/clang19.json", { Source: 9000, Frontend: 500, ExecuteCompiler: 500 }],
  ["chrome/self-profiling.json", { often: 59_000, brief: 40_000 }],
  ["chrome/trailing-comma.json", { atlas: 500 }],
  ["perf/tabs.txt", { "Canvas::draw(int)": 1000, main: 1000 }],
])("%s has the times %j", (name, selves) => {
  const { rows } = topOf(name);
  expect(Object.fromEntries(rows.map(({ name, self }) => [name, self / 1000]))).toEqual(selves);
});

test("a trace is mapped by the source map in it", () => {
  expect(topOf("chrome/enhanced.json", "--source-maps").rows).toMatchObject([
    { name: "total", file: "https://example.test/src/cart.ts", line: 1 },
  ]);
});

test("offsets in a program do not split its functions", () => {
  expect(topOf("perf/dsoff.txt").rows[0]).toMatchObject({ file: "/srv/app", self: 4000 });
});

test("growth on either kind of core fails a check", () => {
  const [before, after] = ["before", "after"].map((side) => path(`perf/hybrid-${side}.txt`));
  expect(profpipe(["check", after, "--baseline", before, "--max-growth", "10%"]).status).toBe(1);
  expect(topOf("perf/hybrid-after.txt", "--by", "core").rows).toMatchObject([
    { name: "cpu_core", self: 299e6 },
    { name: "cpu_atom", self: 1e6 },
  ]);
});

test.each([
  ["99hz", 10e6],
  ["999hz", 1e6],
])("perf-%s.txt has the period of its times", (name, value) => {
  expect(topOf(`perf/perf-${name}.txt`).captures[0].origin.period).toEqual({
    value,
    unit: "nanoseconds",
  });
});

// The answers are speedscope's, in microseconds.
const simple = { alpha: 2, "alpha;beta": 3, "alpha;beta;gamma": 5, "alpha;beta;epsilon": 4 };
test.each([
  ["simple", simple],
  ["simple-partial", simple],
  ["simple-object", { alpha: 2, "alpha;beta": 8, "alpha;beta;(unnamed)": 4 }],
  ["out-of-order", { A: 2, "A;B": 2, "A;B;C": 6 }],
  ["multiprocess", { alpha: 1, beta: 1, gamma: 1, delta: 1, epsilon: 1, phi: 1, zeta: 1, eta: 1 }],
])("the events of %s.json", async (name, expected) => {
  const weights = await weightsOf(open(`public/speedscope/trace-event/${name}.json`));
  expect(
    Object.fromEntries(Object.entries(weights).map(([stack, time]) => [stack, time / 1000])),
  ).toEqual(expected);
});

test("a trace with samples of its own has speedscope's figures", () => {
  const { rows } = topOf("public/speedscope/trace-event/simple-with-samples.json");
  expect(rows[0]).toMatchObject({ name: "[root]", self: 30_779_000, total: 64_710_000 });
});

test.each(["go-stacks", "java-inline", "single-event"])("%s has inferno's stacks", async (name) => {
  // inferno drops parameters and Java's marks, names unknown code by its library, and keeps the
  // underscore that Rust puts before an escape.
  const tidy = (text) =>
    text
      .replace(/^\[.*\]$/, "?")
      .replace(/_\[[ijk]\]$/, "")
      .replace(/^L(?=.*\/)/, "")
      .replace("::_{{", "::{{")
      .replace(/[;:]/g, "");
  const add = (sums, stack, weight) => sums.set(stack, (sums.get(stack) ?? 0) + weight);
  const [ours, theirs] = [new Map(), new Map()];
  await open(`public/inferno/perf/${name}.txt`).forEach(({ labels, stack, values }) => {
    add(
      ours,
      [labels.process, ...framesOf(stack).map(({ func }) => tidy(func.name))].join(";"),
      values[0],
    );
  });
  for (const [, stack, weight] of textOf(
    path(`public/inferno/perf/${name}-collapsed.txt`),
  ).matchAll(/^(.*) (\d+)$/gm)) {
    add(theirs, stack.split(";").map(tidy).join(";"), Number(weight));
  }
  expect(ours).toEqual(theirs);
});

test.each(["rust-mangled", "simple-with-header"])(
  "%s has every sample, and no mangled name",
  (name) => {
    const file = `public/speedscope/perf/${name}.txt`;
    const { total, rows } = topOf(file, "--metric", "samples");
    expect(total).toBe(textOf(path(file)).match(/^[^#\s]/gm).length);
    expect(rows.filter((row) => /^_[ZR]/.test(row.name))).toEqual([]);
  },
);
