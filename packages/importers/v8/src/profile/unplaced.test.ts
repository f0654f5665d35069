import { readFileSync } from "node:fs";
import { collectStacks, read, runtimeOf } from "@profpipe/core";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { v8 } from "../index.js";

const fixture = (kind: string) =>
  readFileSync(new URL(`../../fixtures/v1-totals.${kind}`, import.meta.url), "utf8");
const eventsOf = (text: string) => lastValueFrom(read(Buffer.from(text), v8()).pipe(toArray()));
const accountOf = async (text: string) =>
  (await lastValueFrom(read(Buffer.from(text), v8()).pipe(collectStacks({ accounts: true }))))
    .accounts[0];

/** A frame is `name`, or `name url`. */
function callFrame(frame: string) {
  const [functionName, url = "app.js"] = frame.split(" ");
  return { functionName, scriptId: "7", url, lineNumber: 0, columnNumber: 0 };
}
const ROOT = { functionName: "(root)" };

function cpuProfile(...stacks: string[][]) {
  const nodes: object[] = [{ id: 1, callFrame: ROOT }];
  const samples = stacks.map((frames) =>
    frames.reduce(
      (parent, frame) => nodes.push({ id: nodes.length + 1, parent, callFrame: callFrame(frame) }),
      1,
    ),
  );
  const timeDeltas = samples.map(() => 1000);
  return JSON.stringify({ nodes, startTime: 0, endTime: 9000, samples, timeDeltas });
}

function heapProfile(frames: object[]) {
  const head = [ROOT, ...frames].reduceRight(
    (child, callFrame) => ({ callFrame, selfSize: child ? 0 : 64, children: child ? [child] : [] }),
    null,
  );
  return JSON.stringify({ head, samples: [] });
}

const walk = (depth: number) => Array(depth).fill("walk");
const distinct = (depth: number) => Array.from({ length: depth }, (_, i) => `f${i}`);

describe("a stack that V8 may have cut", () => {
  it.each([
    ["at the limit", [distinct(255)], "cut stacks"],
    ["a recursion through a built-in function", [walk(128)], "cut stacks"],
    [
      "one that lost only its outermost callers",
      [
        ["handle", ...walk(170)],
        ["main", "handle"],
      ],
      "cut stacks",
    ],
    ["a deep one with its outermost caller", [["main", ...walk(200)]], undefined],
    ["a resumed async function's", [["main", ...walk(200)], ["run", "main"], ["main"]], undefined],
    [
      "one that inlining made long",
      [["main node:internal/main/run_main_module", ...walk(300)]],
      undefined,
    ],
    ["a short recursion", [walk(100)], undefined],
  ])("in a CPU profile: %s", async (_, stacks, unplaced) => {
    const [deep, ...others] = await eventsOf(cpuProfile(...stacks));
    expect(deep.labels).toEqual({ state: "running", unplaced });
    expect(others.filter(({ labels }) => labels.unplaced)).toEqual([]);
  });

  it.each([
    [127, undefined],
    [128, "cut stacks"],
  ])("in a heap profile: %i frames", async (depth, unplaced) => {
    const [{ labels }] = await eventsOf(heapProfile(walk(depth).map(callFrame)));
    expect(labels.unplaced).toBe(unplaced);
  });
});

it("labels what a collected script allocated, but not a built-in function", async () => {
  const builtIn = { functionName: "fill", scriptId: "0", url: "", lineNumber: -1 };
  const lost = { ...builtIn, functionName: "churn", scriptId: "7" };
  expect((await eventsOf(heapProfile([lost, builtIn])))[0].labels.unplaced).toBe(
    "collected scripts",
  );
  expect((await eventsOf(heapProfile([builtIn])))[0].labels.unplaced).toBeUndefined();
});

it.each([
  ["node:internal/deps/undici/undici", true],
  ["node:wasi", false],
  ["app.js", false],
])("takes WebAssembly that %s calls for Node.js's own: %s", async (caller, isLibrary) => {
  const stack = [`run ${caller}`, "js-to-wasm ", "outer wasm://wasm/01", "inner wasm://wasm/01"];
  const [{ stack: leaf, origin }] = await eventsOf(cpuProfile(stack));
  expect(runtimeOf(origin).isLibrary(leaf.frame.func.file, leaf.frame)).toBe(isLibrary);
});

describe("a version 1 recording with totals", () => {
  it("accounts for CPU time, and does not count a wait beside the child's time", async () => {
    expect(await accountOf(fixture("cpuprofile"))).toMatchObject({
      totals: { elapsed: 30e6, cpu: 9e6, runtimeThreads: 1e6 },
      sampled: 2e6,
      rests: [
        { name: "(other programs)", weight: 4e6 },
        { name: "(other threads)", weight: 2e6 },
      ],
    });
  });

  it("accounts for allocations", async () => {
    expect(await accountOf(fixture("heapprofile"))).toMatchObject({
      sampled: 98304,
      unplaced: [{ name: "collected scripts", weight: 32768 }],
      rests: [
        { name: "(outside the JavaScript heap)", weight: 500000 },
        { name: "(not sampled)", weight: 1696 },
      ],
    });
  });

  it("is an estimate unless every allocation was sampled", async () => {
    const text = fixture("heapprofile");
    const [[sampled], [exact]] = [
      await eventsOf(text),
      await eventsOf(text.replace(":32768}}", ":1}}")),
    ];
    expect([sampled.origin.estimated, exact.origin.estimated]).toEqual([true, undefined]);
  });
});
