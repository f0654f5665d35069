// A function's budget, where the profiler has put some of its weight on other stacks.
import { expect, it } from "vitest";
import { profpipe } from "../support/cli.js";
import { scratchFolder, writerIn } from "../support/paths.js";

const file = writerIn(scratchFolder());

function check(path: string, rule: string) {
  const { status, stdout } = profpipe(["check", path, "--max", rule, "--json"]);
  return { status, ...JSON.parse(stdout).rows[0] };
}

const callFrame = (functionName: string, url = "file:///app.js") => ({
  functionName,
  url: functionName.startsWith("(") ? "" : url,
  scriptId: "1",
  lineNumber: 0,
  columnNumber: 0,
});

/** Each sample lasts 1 ms. */
function cpuProfile(name: string, samples: number[]) {
  const nodes = [
    { id: 1, callFrame: callFrame("(root)"), children: [2, 5, 6] },
    { id: 2, callFrame: callFrame("start", "node:internal/main"), children: [3, 4] },
    { id: 3, callFrame: callFrame("build") },
    { id: 4, callFrame: callFrame("draw") },
    { id: 5, callFrame: callFrame("(garbage collector)") },
    { id: 6, callFrame: callFrame("awaited") },
  ];
  const timeDeltas = samples.map((_, i) => (i === 0 ? 0 : 1000));
  const profile = { nodes, samples, timeDeltas, startTime: 0, endTime: samples.length * 1000 };
  return file(name, JSON.stringify(profile));
}

it("has the collections that follow it, and no others", () => {
  const path = cpuProfile("gc.cpuprofile", [3, 5, 5, 5, 3, 4, 5, 4]);
  expect(check(path, "build=4ms")).toMatchObject({ status: 1, value: 5e6 });
  expect(check(path, "draw=3ms")).toMatchObject({ status: 0, value: 3e6 });
});

it("is undecided where collections have lost their order", () => {
  const path = cpuProfile("order.cpuprofile", [3, 5, 5, 5, 3]);
  expect(profpipe(["convert", path, "-o", `${path}.pb.gz`]).status).toBe(0);
  expect(check(`${path}.pb.gz`, "build=4ms")).toMatchObject({ status: 2, upperBound: 5e6 });
});

it("says that an async function lacks what it awaited, where that could break its budget", () => {
  const path = cpuProfile("await.cpuprofile", [3, 6, 6, 6, 4]);
  expect(check(path, "build=2ms")).toMatchObject({ value: 1e6, afterAwait: 3e6 });
  expect(check(path, "build=4ms")).not.toHaveProperty("afterAwait");
});

it("does not pass what V8 may have charged to the callers that inlined it", () => {
  const node = (name: string, selfSize: number, ...children: object[]) => ({
    callFrame: callFrame(name),
    selfSize,
    children,
  });
  const main = node("main", 100, node("update", 5000, node("make", 10)), node("other", 9000));
  const head = node("(root)", 0, main);
  const path = file("inlined.heapprofile", JSON.stringify({ head, samples: [] }));
  expect(check(path, "make=1000")).toMatchObject({ status: 2, value: 10, upperBound: 5110 });
  expect(check(path, "make=5110").status).toBe(0);
});

it("does not pass where others' sampling error can hide a large object that was missed", () => {
  // At a rate of 0.1, four arrays of 8 MB stand for 320 MB, give or take 300.
  const lines = ["profpipe-julia 2 allocs 0.1 allocated=420000000 allocations=50"];
  lines.push('s "load"', 's "handler"', "f 1 0 0 0 0 0 0", "f 2 0 0 0 0 0 0");
  lines.push('s "main"', "f 3 0 0 1 0 0 0", "n 0 3", "n 1 1", "n 1 2");
  lines.push(...Array(4).fill("a 2 0 0 8000000"), "a 3 0 0 64");
  const path = file("large.jlprofile", [...lines, `end ${lines.length + 1}\n`].join("\n"));
  expect(check(path, "handler=10MiB")).toMatchObject({ status: 2, value: 640 });
});
