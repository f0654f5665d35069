// `record --versus`, `diff --runs` and `check --runs` agree on the same files.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder, writerIn } from "../support/paths.js";

const cwd = scratchFolder();

function folderOf(name: string, totals: number[]) {
  mkdirSync(join(cwd, name));
  totals.forEach((total, run) => writeFileSync(join(cwd, name, `${run}.folded`), `f ${total}\n`));
  return name;
}

const near = (level: number, runs: number) =>
  Array.from({ length: runs }, (_, run) => level + ((run * 7) % 11) - 5);

it.each([
  ["one stalled run", near(1000, 6), [...near(1000, 5), 9000], false],
  ["a doubling with a stalled run", near(1000, 6), [...near(2000, 5), 9000], true],
  ["a doubling against a stalled run", [...near(1000, 5), 8000], near(2000, 6), true],
  ["8 slow runs of 20", near(1000, 20), [...near(1000, 12), ...near(2000, 8)], true],
])("on %s", (name, before, after, grew) => {
  const [old, now] = [folderOf(`${name} old`, before), folderOf(`${name} new`, after)];
  const diff = profpipeJson(["diff", "--runs", old, now], { cwd });
  const check = profpipe(["check", "--runs", now, "--baseline", old, "--json"], { cwd });
  const [total] = JSON.parse(check.stdout).rows;
  expect([diff.significant, check.status]).toEqual([grew, Number(grew)]);
  expect([total.before, total.value]).toEqual([diff.before, diff.after]);
});

/** A recording with a sample each millisecond, and the CPU time that the process counted. */
function recording(busy: number, idle: number) {
  const frame = (functionName: string) => ({ functionName, url: "", lineNumber: -1 });
  const samples = [...Array(busy).fill(2), ...Array(idle).fill(3)];
  return JSON.stringify({
    nodes: [
      { id: 1, callFrame: frame("(root)"), children: [2, 3] },
      { id: 2, callFrame: frame("work") },
      { id: 3, callFrame: frame("(idle)") },
    ],
    startTime: 0,
    endTime: samples.length * 1000,
    samples,
    timeDeltas: samples.map((_, index) => (index === 0 ? 0 : 1000)),
    profpipe: {
      version: 1,
      threads: [{ labels: { thread: "main" }, length: samples.length, start: 0 }],
      totals: { elapsed: samples.length * 1e6, cpu: busy * 1e6 },
    },
  });
}

it.each([
  [0, 20],
  [20, 0],
  [0, 0],
])("on runs that were busy for %i ms, then for %i ms", (before, after) => {
  const [old, now] = [before, after].map((busy, side) => {
    const name = `busy ${before} ${after} ${side}`;
    mkdirSync(join(cwd, name));
    for (const run of [1, 2, 3]) {
      writeFileSync(join(cwd, name, `${run}.cpuprofile`), recording(busy, 300));
    }
    return name;
  });
  const diff = profpipeJson(["diff", "--runs", old, now], { cwd });
  const check = profpipe(["check", "--runs", now, "--baseline", old, "--json"], { cwd });
  const [total] = JSON.parse(check.stdout).rows;
  const expected = [before * 1e6, after * 1e6];
  expect([diff.before, diff.after]).toEqual(expected);
  expect([total.before, total.value]).toEqual(expected);
});

it.each(["cpuprofile", "store", "pprof", "speedscope"])(
  "on more waiting that only the samples' times show, after a way through %s",
  (way) => {
    const [old, now] = [100, 700].map((idle) => {
      const { profpipe: _, ...plain } = JSON.parse(recording(20, idle));
      const file = writerIn(cwd)(`idle-${idle}.cpuprofile`, JSON.stringify(plain));
      if (way === "cpuprofile") return file;
      const target = `${idle}.${way}`;
      const isStore = way === "store";
      const args = isStore
        ? ["store", "add", target, file]
        : ["convert", file, "--to", way, "-o", target];
      expect(profpipe(args, { cwd }).status).toBe(0);
      return isStore ? `store:${target}` : target;
    });
    const check = profpipe(["check", now, "--baseline", old, "--json"], { cwd });
    const elapsed = { before: 120e6, value: 720e6 };
    expect(JSON.parse(check.stdout).rows.at(-1)).toMatchObject({ name: "elapsed", ...elapsed });
    expect(check.status).toBe(1);
    for (const flags of [[], ["--busy"]])
      expect(profpipeJson(["diff", old, now, ...flags], { cwd }).elapsed.after).toBe(elapsed.value);
  },
);

it("on a program that mostly waits", () => {
  writerIn(cwd)("wait.cjs", "setTimeout(() => {}, process.argv[2]);");
  const line = "record --runs 3 --warmup 0 -o out -- node wait.cjs 50 --versus node wait.cjs 300";
  const { stdout, stderr } = profpipe(line.split(" "), { cwd });
  const diff = profpipe(["diff", "--runs", "out/before", "out/after"], { cwd }).stdout;
  const figures = (text: string) => text.match(/^(time|elapsed) before: .*/gm);
  expect(figures(diff)).toHaveLength(2);
  expect(figures(stdout + stderr)).toEqual(figures(diff));

  const report = profpipeJson(["diff", "--runs", "out/before", "out/after"], { cwd });
  const check = "check --runs out/after --baseline out/before --json";
  const { rows } = JSON.parse(profpipe(check.split(" "), { cwd }).stdout);
  expect(rows).toMatchObject(
    [report, report.elapsed].map(({ before, after, significant }) => ({
      before: expect.closeTo(before, 0),
      value: expect.closeTo(after, 0),
      significant,
    })),
  );
});
