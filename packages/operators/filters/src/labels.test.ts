import { metrics, type Warning } from "@profpipe/core";
import { emit, parseStack, samples, weightsOf } from "@profpipe/testing";
import { merge } from "rxjs";
import { describe, expect, it } from "vitest";
import { labelLeaf, labelRoot, where } from "./index.js";

const threads = samples(`
  main;run 1 thread=ui
  main;run 2 thread=worker
  main;run;step 4 thread=worker
  main;idle 8
  - 16 thread=worker-2
`);

const allocations = (hasStacks: boolean) =>
  emit((out) => {
    const capture = out.begin({ metrics: [metrics.bytes], hasStacks });
    const stack = parseStack(out, hasStacks ? "main" : "-");
    const labels = out.labels({ category: "map", thread: 7 });
    capture.allocation({ stack, type: "Vector{Int64}", bytes: 1, labels });
    capture.allocation({ stack, type: "String", bytes: 2 });
  });

async function messagesOf(make) {
  const messages: string[] = [];
  await weightsOf(
    threads.pipe(make({ onWarning: ({ message }: Warning) => messages.push(message) })),
  );
  return messages;
}

describe("where", () => {
  it.each([
    ["worker", { "main;run": 2, "main;run;step": 4 }],
    [["ui", "worker-2"], { "main;run": 1, "-": 16 }],
    [/^w/g, { "main;run": 2, "main;run;step": 4, "-": 16 }],
    ["(none)", { "main;idle": 8 }],
  ])("keeps the events with the value %s", async (value, expected) => {
    expect(await weightsOf(threads.pipe(where("thread", value)))).toEqual(expected);
  });

  it("takes a type literally, and a number as text", async () => {
    expect(await weightsOf(allocations(true).pipe(where("type", "Vector{Int64}")))).toEqual({
      main: 1,
    });
    expect(await weightsOf(allocations(true).pipe(where("thread", "7")))).toEqual({ main: 1 });
  });

  it("says what there is when nothing matches", async () => {
    expect(await messagesOf((options) => where("thread", "io", options))).toEqual([
      "where thread=io matches nothing. Its values are: ui, worker, worker-2.",
    ]);
    expect(await messagesOf((options) => where("__proto__", "1", options))).toEqual([
      'where __proto__=1 matches nothing. No event has the label "__proto__".',
    ]);
    expect(await messagesOf((options) => where("thread", "ui", options))).toEqual([]);
  });
});

describe("a label as a frame", () => {
  it("goes at the root", async () => {
    expect(await weightsOf(threads.pipe(labelRoot("thread")))).toEqual({
      "ui;main;run": 1,
      "worker;main;run": 2,
      "worker;main;run;step": 4,
      "main;idle": 8,
      "worker-2": 16,
    });
  });

  it("goes at the leaf, and a number gets its label's name", async () => {
    expect(await weightsOf(allocations(true).pipe(labelLeaf("type"), labelRoot("thread")))).toEqual(
      {
        "thread 7;main;Vector{Int64}": 1,
        "main;String": 2,
      },
    );
  });

  it("tells imports apart", async () => {
    const both = merge(samples("a;b 1", { source: "x" }), samples("b;a 2", { source: "y" }));
    expect(await weightsOf(both.pipe(labelRoot("source")))).toEqual({ "x;a;b": 1, "y;b;a": 2 });
  });

  it("is not repeated on a stack that implies it", async () => {
    const events = allocations(false).pipe(labelRoot("category"), labelLeaf("type"));
    expect(await weightsOf(events)).toEqual({ "map;Vector{Int64}": 1, String: 2 });
  });

  it.each([labelRoot, labelLeaf])("warns if no event has it", async (operator) => {
    expect(await messagesOf((options) => operator("task", options))).toHaveLength(1);
    expect(await messagesOf((options) => operator("thread", options))).toEqual([]);
  });
});
