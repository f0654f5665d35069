import { read } from "@profpipe/core";
import { weightsOf } from "@profpipe/testing";
import { expect, test } from "vitest";
import { everyImporter } from "../support/captures.js";
import { profpipe } from "../support/cli.js";
import { corpus, jsonOf } from "../support/paths.js";

const open = (name) => read(corpus(`public/${name}`), everyImporter());
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const totalOf = async (events, metric) => sum(Object.values(await weightsOf(events, metric)));

test.each([
  ["speedscope/simple-crlf.txt", 14, []],
  ["speedscope/simple-utf16-le.txt", 14, []],
  ["speedscope/simple-with-invalids.txt", 14, ["line 8"]],
  ["speedscope/recursion.txt", 10, []],
  ["inferno/bad-lines.txt", 607, ["line 3", "line 6"]],
  ["inferno/fractional.txt", 334.618, []],
])("%s has the total %d, and warns of %j", async (name, total, lines) => {
  const events = open(name);
  expect(await totalOf(events)).toBeCloseTo(total, 9);
  const { warnings } = events.captures[0];
  expect(warnings.flatMap(({ message }) => message.match(/line \d+/g))).toEqual(lines);
});

test("names keep their spaces", async () => {
  expect(await weightsOf(open("inferno/tricky-stack.txt"))).toEqual({
    "rustc;<alloc::vec::Vec<T> as alloc::vec::SpecExtend<T, I>>::from_iter;memcpy@GLIBC_2.2.5": 3,
  });
});

test("two columns are before and after, and no number stays in a name", async () => {
  const events = open("inferno/two-column-diff.txt");
  expect([await totalOf(events, "before"), await totalOf(events, "after")]).toEqual([333, 513]);
  expect(Object.keys(await weightsOf(events)).join()).not.toContain(" ");
});

test("an evented speedscope file", async () => {
  const weights = await weightsOf(open("speedscope/simple.speedscope.json"));
  expect(weights).toEqual({ "a;b;c": 5, "a;b;d": 4, "a;b": 5 });
});

test("a speedscope file of two sampled profiles", async () => {
  const events = open("speedscope/two-sampled.speedscope.json");
  expect(await weightsOf(events)).toEqual({ "a;b;c": 10e9, "a;b;d": 8e9, "a;b": 10e9 });
  const threads = new Set();
  await events.forEach(({ labels }) => threads.add(labels.thread));
  expect([...threads]).toEqual(["one", "two"]);
});

test("a V8 CPU profile from 2018 has each of its samples", async () => {
  const name = "speedscope/simple.cpuprofile";
  expect(await totalOf(open(name), "samples")).toBe(
    jsonOf(corpus(`public/${name}`)).samples.length,
  );
});

test("a V8 heap profile from 2018 has the sum of its self sizes", async () => {
  const name = "speedscope/Heap-20181003T105432.heapprofile";
  const sizeOf = ({ selfSize, children }) => selfSize + sum(children.map(sizeOf));
  expect(await totalOf(open(name))).toBe(sizeOf(jsonOf(corpus(`public/${name}`)).head));
});

test("events that are out of order are an error that says so", () => {
  const result = profpipe(["top", corpus("public/speedscope/out-of-order-events.json")]);
  expect(result).toMatchObject({ status: 2, stdout: "" });
  expect(result.stderr).toMatch(/byte \d+: events are out of order: frame 1 is closed at 4/);
});
