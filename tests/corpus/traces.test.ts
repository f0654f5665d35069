import { framesOf, read } from "@profpipe/core";
import { weightsOf } from "@profpipe/testing";
import { expect, test } from "vitest";
import { everyImporter } from "../support/captures.js";
import { profpipeJson } from "../support/cli.js";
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
