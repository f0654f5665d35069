import { readFileSync } from "node:fs";
import { read } from "@profpipe/core";
import { stackText } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { chromeTrace } from "./index.js";
import { BATCH } from "./shapes.js";

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");

async function load(trace, options = {}) {
  const text = typeof trace === "string" ? trace : JSON.stringify(trace);
  const reading = read(Buffer.from(text), [chromeTrace(options)], options);
  const samples = await lastValueFrom(reading.pipe(toArray()));
  const { warnings } = reading.captures[0];
  const rows = samples.map(({ stack, values }) => `${stackText(stack)} ${values[0] / 1000}`);
  return { samples, rows, warnings, codes: warnings.map(({ code }) => code) };
}

describe("a trace with profiles", () => {
  const nodes = ["(root)", "a", "b"].map((functionName, i) => ({
    id: i + 1,
    parent: i ? 1 : null,
    callFrame: { functionName },
  }));
  const event = (name, id, ts, data) => ({ ph: "P", pid: 1, tid: 1, name, id, ts, args: { data } });
  const chunk = (id, ts, samples, timeDeltas, all = nodes) =>
    event("ProfileChunk", id, ts, { cpuProfile: { nodes: all, samples }, timeDeltas });

  it("has each thread's ticks in order, with their states and lines, and none of its events", async () => {
    const { samples, codes } = await load(fixture("browser.json"));
    expect(codes).toEqual([]);
    expect(
      samples.map(({ timestamp, values, labels, stack }) => [
        timestamp / 1000,
        values[0] / 1000,
        labels.thread,
        labels.state,
        stackText(stack),
        stack.frame.line,
      ]),
    ).toEqual([
      [100, 100, "CrRendererMain", "running", "serve", 4],
      [200, 100, "CrRendererMain", "running", "serve;price", 10],
      [300, 150, "CrRendererMain", "running", "serve;price", 11],
      [450, 50, "CrRendererMain", "gc", "(garbage collector)", 0],
      [500, 500, "CrRendererMain", "idle", "(idle)", 0],
      [250, 200, "DedicatedWorker thread", "running", "resize", 0],
      [450, 0, "DedicatedWorker thread", "running", "resize", 0],
    ]);
    expect(samples[1].stack.frame.func).toEqual({
      name: "price",
      file: "https://shop.example/app.js",
      line: 9,
      column: 15,
    });
    expect(samples[0].labels).toMatchObject({ process: "Renderer", pid: 7 });
  });

  it("sorts late ticks as a full sort does", () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.integer({ min: 2, max: 3 }), fc.nat(5000)), {
          minLength: 1,
          maxLength: 900,
          size: "max",
        }),
        async (ticks) => {
          const times = ticks.map(([, jitter], i) => 1000 * i + jitter);
          const deltas = times.map((time, i) => time - (times[i - 1] ?? 0));
          const { rows } = await load([
            event("Profile", 1, 0, {}),
            chunk(
              1,
              1,
              ticks.map(([id]) => id),
              deltas,
            ),
          ]);
          const sorted = ticks
            .map(([id], i) => [times[i], " ab"[id - 1]])
            .sort((a, b) => a[0] - b[0]);
          expect(rows).toEqual(
            sorted.map(([time, name], i) => `${name} ${(sorted[i + 1]?.[0] ?? time) - time}`),
          );
        },
      ),
      { numRuns: 30 },
    ));

  it.each([
    ["tick by tick", {}],
    ["as sums", { sums: true }],
  ])("has all of a profile that is longer than a batch, %s", async (_, needs) => {
    // a lasts 3 µs and b 5 µs, but the last b has no end.
    const pairs = BATCH / 2 + 1000;
    const ids = Array.from({ length: 2 * pairs }, (_, i) => 2 + (i % 2));
    const deltas = ids.map((id) => (id === 2 ? 5 : 3));
    const trace = [event("Profile", 1, 0, {}), chunk(1, 1, ids, deltas)];
    const { samples } = await load(trace, { needs });
    const sums = { a: [0, 0], b: [0, 0] };
    for (const { stack, values } of samples)
      values.forEach((value, i) => (sums[stack.frame.func.name][i] += value));
    expect(sums).toEqual({ a: [3000 * pairs, pairs], b: [5000 * (pairs - 1), pairs] });
    expect(samples.length < 9).toBe("sums" in needs);
    expect(samples.at(-1).timestamp + samples.at(-1).values[0]).toBe(8000 * pairs);
  });

  it("keeps far lines and columns apart, and takes time deltas in quotes", async () => {
    const callFrame = { functionName: "f", url: "app.js", lineNumber: 0, columnNumber: 0 };
    const cpuProfile = { nodes: [nodes[0], { ...nodes[1], callFrame }], samples: [2, 2, 2, 2] };
    const [lines, columns] = [
      [2, 1, 2 ** 15, 1],
      [1, 2 ** 15 + 1, 1, 9e6],
    ];
    const data = { cpuProfile, timeDeltas: [1, "2", 3, 4], lines, columns };
    const { samples, rows } = await load([event("ProfileChunk", 1, 0, data)]);
    expect(rows).toEqual(["f 2", "f 3", "f 4", "f 0"]);
    expect(samples.map(({ stack }) => [stack.frame.line, stack.frame.column])).toEqual(
      lines.map((line, i) => [line, columns[i]]),
    );
  });

  it("keeps samples whose nodes were lost, and passes no check", async () => {
    const orphan = { id: 8, parent: 7, callFrame: { functionName: "c" } };
    const { rows, warnings } = await load([
      event("ProfileChunk", 1, 0, undefined),
      chunk(1, 1, [8, 9, 8], [1, 2, 3], [orphan]),
    ]);
    expect(rows).toEqual(["(unknown);c 2", "(unknown) 3", "(unknown);c 0"]);
    expect(warnings).toMatchObject([{ code: "lost-nodes", incomplete: true }]);
  });

  it("counts a thread's time once when two profilers ran on it", async () => {
    const { rows, codes } = await load([
      event("Profile", 1, 0, {}),
      event("Profile", 2, 5, {}),
      chunk(1, 30, [2, 2, 2], [0, 10, 10]),
      chunk(2, 40, [3, 3, 3, 3], [0, 10, 10, 10]),
    ]);
    expect([rows, codes]).toEqual([["a 10", "a 10", "a 0", "b 10", "b 0"], ["two-profilers"]]);
  });

  it("reads the whole profile of an old Chrome, whose nodes name their children", async () => {
    const tree = [{ ...nodes[2], parent: undefined }, { ...nodes[1], children: [3] }, nodes[0]];
    const cpuProfile = {
      nodes: tree,
      startTime: 100,
      endTime: 110,
      samples: [3, 2],
      timeDeltas: [1, 4],
    };
    const { rows } = await load([{ ...event("CpuProfile", 1, 0, { cpuProfile }), ph: "I" }]);
    expect(rows).toEqual(["a;b 4", "a 5"]);
  });

  it("reads the trace's own samples, as Hermes writes them", async () => {
    const samples = [
      ["10", 1],
      ["14", 2],
      ["20", 1],
    ].map(([ts, sf]) => ({ ts, sf, pid: 1, tid: "2" }));
    const stackFrames = { 1: { name: "[root]" }, 2: { name: "f", parent: 1 } };
    const { rows } = await load({ traceEvents: [], samples, stackFrames });
    expect(rows).toEqual(["[root] 4", "[root];f 6", "[root] 0"]);
  });

  it.each([
    ["2 samples, but 1 time deltas", chunk(1, 0, [2, 2], [1])],
    ["is no number", chunk(1, 0, [2], ["soon"])],
    [
      "form a cycle",
      chunk(
        1,
        0,
        [2],
        [1],
        [
          { id: 2, parent: 3 },
          { id: 3, parent: 2 },
        ],
      ),
    ],
  ])("is refused with %s", (words, bad) => expect(load([bad])).rejects.toThrow(words));
});

describe("a trace of events", () => {
  /** `B a 0, X b 1 2` are phases, names, times and durations. */
  const eventsOf = (text) =>
    text.split(", ").map((each) => {
      const [ph, name, ts, dur] = each.split(" ");
      return {
        ph,
        name: name === "-" ? undefined : name,
        ts: +ts,
        dur: dur && +dur,
        pid: 1,
        tid: 1,
      };
    });
  const compiler = [
    "check 1.5",
    "check;infer 1",
    "check;infer;relate 2.25",
    "check;infer 1.75",
    "check 3.5",
    "emit 3",
    "write 1",
  ];

  it("nests them by time, and leaves out the gaps", async () => {
    const { rows, samples, codes } = await load(fixture("compiler.json"));
    expect([rows, codes]).toEqual([compiler, []]);
    expect(samples.at(-1)).toMatchObject({
      timestamp: 19_500,
      labels: { process: "tsc", thread: 1 },
    });
  });

  it("adds arguments to names when asked", async () => {
    const { rows } = await load(fixture("compiler.json"), { eventArgs: "detail,path" });
    expect(rows).toEqual(
      compiler.map((row) => row.replace("check", "check a.ts").replace("write", "write a.js")),
    );
  });

  it.each([
    ["ends without names", "B a 0, B b 1, E - 3, E - 7", "a 1, a;b 2, a 4"],
    ["ends in any order", "E a 9, B a 0, B b 0, E b 9", "a;b 9"],
    ["recursion", "B a 0, B a 1, E a 3, E a 7", "a 1, a;a 2, a 4"],
    ["one that begins as its like ends", "B a 0, E a 2, B a 2, E a 5", "a 2, a 3"],
    ["an instant whose end comes first", "X a 0 5, E b 2, B b 2", "a 5"],
    ["a sibling that rounding makes overlap", "X a 0 11, X b 10 20", "a 10, b 20"],
    ["a callee that rounding makes outlast", "X a 0 10, X b 5 6", "a 5, a;b 6"],
    ["a true overlap", "X a 0 10, X b 4 8", "a 4, a;b 8", "overlapping-events"],
    ["an end alone", "E a 1, X b 2 3", "b 3", "unopened-events"],
    ["a begin alone", "B a 0, X b 2 3", "a 2, a;b 3", "unclosed-events"],
  ])("takes %s", async (_, events, expected, code = undefined) => {
    const { rows, codes } = await load(eventsOf(events));
    expect([rows.join(", "), codes]).toEqual([expected, code ? [code] : []]);
  });

  it("leaves out clang's sums, and tells threads of one name apart", async () => {
    const [span] = eventsOf("X Frontend 0 5");
    const named = (tid) => ({ ph: "M", name: "thread_name", pid: 1, tid, args: { name: "pool" } });
    const sum = { ...span, tid: 3, name: "Total Frontend", args: { count: 1, "avg ms": 0 } };
    const { samples } = await load([span, { ...span, tid: 2 }, sum, named(1), named(2)]);
    expect(samples.map(({ labels }) => labels.thread)).toEqual(["pool", "pool#2"]);
  });

  it("reads the same whatever else an event holds, and however it is spelled", () =>
    fc.assert(
      fc.asyncProperty(
        fc.string({ unit: "binary", minLength: 1 }),
        fc.jsonValue(),
        fc.constantFrom("2.5", "25e-1", '"2.5"'),
        async (name, args, dur) => {
          const text = JSON.stringify(
            [{ args, timestamp: 9, ph: "X", name, id: args, ts: 1, pid: "gpu", dur: 0 }],
            null,
            1,
          );
          for (const each of [text, text.replace('"gpu"', "3")]) {
            const { samples } = await load(each.replace(/0\n }\n]$/, `${dur}}]`), {
              format: "chrome-trace",
            });
            expect(samples.map(({ stack, values }) => [stack.frame.func.name, values[0]])).toEqual([
              [name, 2500],
            ]);
          }
        },
      ),
    ));

  describe("in an array without its closing bracket", () => {
    const open = fixture("compiler.json").replace(/\s*]\s*$/, "");

    it.each(["", "\n", ",", ",\n\n", ",\n```\n"])("may end in %j", async (end) => {
      expect((await load(open + end)).rows).toEqual(compiler);
    });

    it("may not end within an event", async () => {
      await expect(load(open.slice(0, -9))).rejects.toMatchObject({ code: "truncated" });
      expect((await load(open.slice(0, -9), { partial: true })).rows).toEqual(
        compiler.slice(0, -1),
      );
    });

    it("loses no events behind damage", async () => {
      await expect(
        load(open.replace('},\n{"pid":1,"tid":1,"ph":"I"', '},\nx\n{"pid":1,"tid":1,"ph":"I"')),
      ).rejects.toThrow("more data");
    });

    it("loses none behind damage on the same line", () =>
      expect(load(open.replaceAll("\n", "").replace('"mark"},', '"mark"},x,'))).rejects.toThrow(
        "more data",
      ));

    it("passes no check if an event is still open", async () => {
      const { warnings } = await load(open.split("\n").slice(0, 5).join("\n"));
      expect(warnings).toMatchObject([{ code: "unclosed-events", incomplete: true }]);
    });
  });

  it("in an object needs its end", () =>
    expect(load('{"traceEvents":[{"ph":"X","ts":0,"dur":1}')).rejects.toMatchObject({
      code: "truncated",
    }));

  it("is refused if an event has no time", () =>
    expect(load([{ ph: "B", pid: 1 }])).rejects.toThrow("is not a time"));
});
