// What `check` must not pass, from the command line.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { metrics } from "@profpipe/core";
import { budget } from "@profpipe/reducer-budget";
import { emit, parseStack } from "@profpipe/testing";
import { lastValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { profpipe } from "../support/cli.js";
import { scratchFolder, writerIn } from "../support/paths.js";

const cwd = scratchFolder();
const file = writerIn(cwd);
const run = (line: string) => profpipe(line.split(" "), { cwd });

function folder(name: string, totals: number[]) {
  mkdirSync(join(cwd, name));
  totals.forEach((total, i) => file(`${name}/${i + 1}.folded`, `main;parse ${total}\n`));
}

/** A V8 profile with a sample each millisecond. */
function cpuProfile(name: string, busy: number, idle: number) {
  const node = (id, functionName, children = []) => ({ id, callFrame: { functionName }, children });
  const samples = [...Array(idle).fill(3), ...Array(busy).fill(2)];
  const nodes = [node(1, "(root)", [2, 3]), node(2, "render"), node(3, "(idle)")];
  const times = { startTime: 0, endTime: 1000 * (samples.length + 1) };
  file(name, JSON.stringify({ nodes, ...times, samples, timeDeltas: samples.map(() => 1000) }));
}

const near = (level: number) => [0, 10, -10, 5, -5].map((offset) => level + offset);
file("3000.folded", "main;parse 3000\n");
folder("1000", [...near(1000), 1000]);
folder("2000", [...near(2000), 2000]);
folder("1000-stalled", [...near(1000), 8000]);
folder("2000-stalled", [...near(2000), 9000]);
folder("stepped", [3000, 3000, 3000, 1000].flatMap(near));
cpuProfile("parallel.cpuprofile", 100, 50);
cpuProfile("serial.cpuprofile", 90, 2000);

it.each([
  ["3000.folded --baseline 1000", 2, /6 captures added up.*\n.*--runs.*--parts/],
  ["3000.folded --baseline 1000 --parts", 0, /shrank/],
  ["--runs 2000-stalled --baseline 1000 --max 1100", 1, /^FAIL.*\n.*\nFAIL[^]*6\.folded \(9,000\)/],
  ["--runs 2000 --baseline 1000-stalled", 1, /from 1,000 to 2,000/],
  ["--runs 2000 --baseline stepped", 1, /from 1,000 to 2,000[^]*runs 16 to 20/],
  ["serial.cpuprofile --baseline parallel.cpuprofile", 1, /^pass.*\nFAIL {2}time: elapsed grew/],
  [
    "serial.cpuprofile --baseline parallel.cpuprofile --metric samples --to markdown",
    1,
    /\| 100 \| 90 \|[^]*\| 150 ms \| 2\.09 s \|/,
  ],
  ["3000.folded --max 5000 --focus parse --focus typo", 2, /"typo" matches nothing/],
  ["3000.folded --max 5000 --show parse --show typo", 2, /"typo" matches nothing/],
  ["3000.folded --max 5000 --show-from parse --show-from typo", 2, /"typo" matches nothing/],
  ["serial.cpuprofile --max 1s --where state=running --where state=typo", 2, /typo matches/],
])("check %s has status %i", (line, status, words) => {
  const { stdout, stderr, ...result } = run(`check ${line}`);
  expect([result.status, stdout + stderr]).toEqual([status, expect.stringMatching(words)]);
});

it("accepts a pattern that matches only beneath another", () => {
  expect(run("check 3000.folded --max 5000 --focus main --focus parse").status).toBe(0);
});

it("holds the time on its calling line against a function that the runtime can lose", async () => {
  const events = emit((out) => {
    const capture = out.begin({ metrics: [metrics.time], runtime: { losesLeaf: "It is lost." } });
    const at = (name, line) => out.frame({ func: { name, file: "Game.hx" }, line });
    capture.sample({ stack: out.stack([at("update", 4)]), values: [390e6] });
    capture.sample({ stack: out.stack([at("update", 5)]), values: [150e6] });
    capture.sample({ stack: out.stack([at("update", 4), at("physics", 20)]), values: [10e6] });
  });
  const rules = ["100ms", "450ms"].map((max) => ({ match: "physics", max }));
  expect((await lastValueFrom(events.pipe(budget({ rules })))).rows).toMatchObject([
    { result: "undecided", upperBound: 400e6 },
    { result: "pass" },
  ]);
});

it("holds only its own objects' padding against a function", async () => {
  const events = emit((out) => {
    const totals = { allocated: 16e6 + 160, padding: 8e6 + 80, allocations: 1e6 + 10 };
    const capture = out.begin({ metrics: [metrics.bytes, metrics.count], totals });
    capture.allocation({ stack: parseStack(out, "many"), bytes: 8e6, count: 1e6 });
    capture.allocation({ stack: parseStack(out, "few"), bytes: 80, count: 10 });
  });
  const rules = [150, 170].map((max) => ({ match: "few", max }));
  expect((await lastValueFrom(events.pipe(budget({ rules })))).rows).toMatchObject([
    { result: "undecided", upperBound: 160 },
    { result: "pass" },
  ]);
});

it("refuses perf's samples at another rate", () => {
  const perf = (name, count, gap) => {
    const sample = (_, i) =>
      `app 1 ${(100 + i * gap).toFixed(6)}: cpu-clock:u: \n\t 1000 parse+0x10 (/usr/bin/app)\n\n`;
    file(name, Array.from({ length: count }, sample).join(""));
  };
  perf("slow.txt", 30, 0.01);
  perf("fast.txt", 100, 0.001);
  const { status, stderr } = run("check slow.txt --baseline fast.txt");
  expect([status, stderr]).toEqual([2, expect.stringMatching(/every 1.00 ms.*every 10.0 ms/)]);
});

it("does not hold one capture to the sum of a store's", () => {
  run("store add builds 1000");
  expect(run("check 3000.folded --baseline store:builds").status).toBe(2);
  expect(run("check 3000.folded --baseline store:builds --parts")).toMatchObject({
    status: 0,
    stderr: "",
  });
});

it("does not average the runs of a store over a step", () => {
  run("store add history stepped");
  expect(run("check --runs 2000 --baseline store:history?last=20").status).toBe(1);
});

it("gives status 2 for an undecided check, even with --warn-only, and saves no baseline", () => {
  folder("unsure", [...near(3000), 1000, 1005]);
  expect(
    run("check --runs 2000 --baseline unsure --warn-only --save-baseline b.json"),
  ).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/^UNDECIDED/),
    stderr: expect.stringMatching(/not written[^]*cannot be judged: total/),
  });
});
