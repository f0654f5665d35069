import { readFileSync } from "node:fs";
import { read, type ReadOptions } from "@profpipe/core";
import { stackText, weightsOf } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { v8, v8CpuProfile } from "./index.js";

const node = (id, functionName, children = [], hitCount = 0, url = "") => ({
  id,
  callFrame: { functionName, url, lineNumber: url ? 0 : -1, columnNumber: url ? 8 : -1 },
  hitCount,
  children,
});

const profile = {
  nodes: [
    node(1, "(root)", [2, 4, 5, 6]),
    node(2, "main", [3], 1, "file:///my%20app/main.js"),
    node(3, "parse", [], 2, "file:///C:/app/parse.js"),
    node(4, "(garbage collector)", [], 1),
    node(5, "(idle)", [], 1),
    node(6, "(program)", [], 1),
  ],
  startTime: 1000,
  endTime: 1100,
  samples: [6, 2, 3, 4, 3, 5],
  timeDeltas: [10, 10, 30, -5, 25, 20],
};

const open = (json, options?: ReadOptions) =>
  read(
    Buffer.from(typeof json === "string" ? json : JSON.stringify(json)),
    [v8CpuProfile()],
    options,
  );
const samplesOf = (json, options?: ReadOptions) =>
  lastValueFrom(open(json, options).pipe(toArray()));

describe("a CPU profile", () => {
  it("puts a late tick in its place, and lets each last until the next", async () => {
    const samples = await samplesOf(profile);
    expect(samples[0].origin).toMatchObject({ ordered: true, defaultMetric: "time" });
    expect(
      samples.map((s) => [s.timestamp, stackText(s.stack), s.labels.state, ...s.values]),
    ).toEqual([
      [10_000, "(program)", "program", 10_000, 1],
      [20_000, "main", "running", 25_000, 1],
      [45_000, "(garbage collector)", "gc", 5_000, 1],
      [50_000, "main;parse", "running", 20_000, 1],
      [70_000, "main;parse", "running", 20_000, 1],
      [90_000, "(idle)", "idle", 10_000, 1],
    ]);
  });

  it("has paths for URLs, and lines and columns from 1", async () => {
    const { stack } = (await samplesOf(profile))[3];
    expect([stack.parent.frame.func, stack.frame.func]).toEqual([
      { name: "main", file: "/my app/main.js", line: 1, column: 9 },
      { name: "parse", file: "C:/app/parse.js", line: 1, column: 9 },
    ]);
  });

  it("may have sorted keys, children before parents, and parents instead of children", async () => {
    const nodes = profile.nodes.toReversed().map(({ id, callFrame }) => ({
      id,
      callFrame,
      parent: profile.nodes.find(({ children }) => children.includes(id))?.id,
    }));
    const sorted = Object.fromEntries(Object.entries({ ...profile, nodes }).sort());
    expect(await weightsOf(open(sorted))).toEqual(await weightsOf(open(profile)));
  });

  it("spreads the time evenly when it has only hit counts", async () => {
    const counted = { nodes: profile.nodes, startTime: 0, endTime: 60 };
    expect(await weightsOf(open(counted))).toMatchObject({ main: 10_000, "main;parse": 20_000 });
  });

  it("may be deeper than the call stack", async () => {
    const depth = 100_000;
    const nodes = Array.from({ length: depth }, (_, i) =>
      node(i, "f", i + 1 < depth ? [i + 1] : []),
    );
    const [{ stack }] = await samplesOf({
      ...profile,
      nodes,
      samples: [depth - 1],
      timeDeltas: [1],
    });
    expect(stack.depth).toBe(depth);
  });

  it.each([
    ["there are 6 samples, but 1 time deltas", { timeDeltas: [1] }],
    ["there is no node with the id 9", { samples: [9], timeDeltas: [1] }],
    ["two nodes have the id 6", { nodes: [...profile.nodes, profile.nodes[5]] }],
    ["node 7 has no parent, but is not the root", { nodes: [...profile.nodes, node(7, "lost")] }],
    ["node 1 has the child 6, which is not there", { nodes: profile.nodes.slice(0, 5) }],
    ["the callers of node 6 form a cycle", { nodes: [node(6, "a", [7]), node(7, "b", [6])] }],
    ["node 6 has two parents", { nodes: [node(1, "a", [2, 6]), node(2, "b", [6]), node(6, "c")] }],
    ['a node has no "callFrame"', { nodes: [node(1, "a"), { id: 2 }] }],
    ['"endTime" is not a time', { endTime: "soon" }],
    ['"timeDeltas" has an impossibly large number', { timeDeltas: [1e308] }],
  ])("is refused when %s", async (reason, change) => {
    await expect(samplesOf({ ...profile, ...change })).rejects.toMatchObject({
      code: "malformed",
      reason,
    });
  });

  it("is an error when cut short, and gives what it has as a partial result", async () => {
    const text = JSON.stringify(profile);
    const inDeltas = text.slice(0, text.indexOf("-5"));
    await expect(samplesOf(inDeltas)).rejects.toMatchObject({ code: "truncated" });
    const partial = (cut) => weightsOf(open(cut, { partial: true }), "samples");
    expect(await partial(inDeltas)).toEqual({ "(program)": 1, main: 1, "main;parse": 1 });
    expect(await partial(text.slice(0, text.indexOf("(garbage")))).toEqual({
      main: 1,
      "main;parse": 2,
    });
  });

  it("is not found inside a Chrome trace", async () => {
    const trace = Buffer.from(JSON.stringify({ traceEvents: [{ args: { cpuProfile: profile } }] }));
    await expect(lastValueFrom(read(trace, v8()))).rejects.toMatchObject({
      code: "unknown-format",
    });
  });

  it("from Node.js covers the time from its first tick to its end", async () => {
    const text = readFileSync(new URL("../fixtures/app.cpuprofile", import.meta.url), "utf8");
    const { startTime, endTime, samples, timeDeltas } = JSON.parse(text);
    const read = await samplesOf(text);
    expect(read).toHaveLength(samples.length);
    expect(read.reduce((sum, { values }) => sum + values[0], 0)).toBe(
      (endTime - startTime - timeDeltas[0]) * 1000,
    );
  });
});

describe('a profile with a "head" tree', () => {
  const old = JSON.parse(
    readFileSync(new URL("../fixtures/head-tree.cpuprofile", import.meta.url), "utf8"),
  );
  async function rowsOf(changes) {
    const samples = await lastValueFrom(
      read(Buffer.from(JSON.stringify({ ...old, ...changes })), v8()).pipe(toArray()),
    );
    return samples.map(({ stack: { depth, frame }, values }) =>
      [depth, frame.func.name, frame.func.line, ...values].join(" "),
    );
  }

  it("has its lines from 1, and its times from its samples", async () => {
    expect(await rowsOf({})).toEqual([
      "1 serve 3 1000000 1",
      ...Array(3).fill("2 price 9 1000000 1"),
    ]);
  });

  it("may have a further timestamp, for its end", async () => {
    const timestamps = [...old.timestamps, 50_003_500];
    expect((await rowsOf({ timestamps })).at(-1)).toBe("2 price 9 500000 1");
  });

  it("may have nothing but hits, and a start and an end in seconds", async () => {
    const bare = { samples: undefined, timestamps: undefined };
    expect(await rowsOf(bare)).toEqual(["1 serve 3 1", "2 price 9 3"]);
    expect(await rowsOf({ ...bare, endTime: 50.5 })).toEqual([
      "1 serve 3 125000000 1",
      "2 price 9 375000000 3",
    ]);
  });
});
