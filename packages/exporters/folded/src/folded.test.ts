import { collectStacks, metrics, type Stacks, toBytes } from "@profpipe/core";
import { checkExporter, emit, samples } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { folded } from "./index.js";

const linesOf = async (source, exporter = folded()) =>
  new TextDecoder()
    .decode(await toBytes(source, exporter))
    .split("\n")
    .slice(0, -1);

const named = (...names) =>
  emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples] });
    for (const name of names) {
      capture.sample({ stack: out.stack([out.frame({ func: { name } })]), values: [1] });
    }
  });

test("conforms", () => checkExporter(folded()));

test("adds up the lines and labels of one stack of functions", async () => {
  const events = samples(`
    main:1;parse:7 3 thread=1
    main:2;parse:8 4 thread=2
    main 0
    - 2
  `);
  expect(await linesOf(events)).toEqual(["main;parse 7", "(none) 2"]);
});

test("writes no line that reads like console text", async () => {
  const lines = await linesOf(named("exit status", "$ make", "main thread"));
  expect(lines).toEqual(["exit_status 1", "$_make 1", "main thread 1"]);
});

test("writes the report's metric", async () => {
  const events = samples("a 1 64", { metrics: [metrics.count, metrics.bytes] });
  expect(await linesOf(events.pipe(collectStacks({ metric: "bytes" })))).toEqual(["a 64"]);
});

test("keeps fractions and signs, without exponents", async () => {
  expect(await linesOf(samples("a 0.25\nb -3\nc 1.5e-7\nd -2e-9\ne 1e21"))).toEqual([
    "a 0.25",
    "b -3",
    "c 0.00000015",
    "d -0.000000002",
    "e 1000000000000000000000",
  ]);
});

test("keeps apart functions of one name, whatever their order", async () => {
  const stacks = ["f@a#1 1", "f@b#2 2", "f@b#9 3", "f 4", "g@a#5 5", "@a#7 6"];
  const expected = ["f (a) 1", "f (b:2) 2", "f (b:9) 3", "f 4", "g 5", "(anonymous) (a:7) 6"];
  expect(await linesOf(samples(stacks.join("\n")))).toEqual(expected);
  expect(await linesOf(samples(stacks.toReversed().join("\n")))).toEqual(expected.toReversed());
});

test("qualifyNames names a function alike with and without a clash", async () => {
  const exporter = folded({ qualifyNames: true });
  expect(await linesOf(samples("f@a 1"), exporter)).toEqual(["f (a) 1"]);
  expect(await linesOf(samples("f@a 1\nf@b 2"), exporter)).toEqual(["f (a) 1", "f (b) 2"]);
});

test.each([
  ["[u8; 4]", "[u8； 4]"],
  ["two\r\nlines", "two\\r\\nlines"],
  ["worker 12", "worker_12"],
  ["# note", "#_note"],
  ["Total:", "Total:_"],
  [" ", "_"],
  ["#f#1", "#f#1"],
  ["<T as U>::f", "<T as U>::f"],
])("writes the name %j as %j", async (name, written) => {
  expect(await linesOf(named(name))).toEqual([`${written} 1`]);
});

test("a diff has two columns", async () => {
  const after = await lastValueFrom(samples("a 5\nb 0\nc 0").pipe(collectStacks()));
  const entries = after.entries.map((entry, i) => ({ ...entry, before: [[2, 3, 0][i]] }));
  const diff: Stacks = { ...after, entries, diff: true };
  expect(await linesOf(diff)).toEqual(["a 2 5", "b 3 0"]);
});
