// `diff --runs` and `check --runs`. Each expected noise is from SciPy 1.17's Welch interval.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { read } from "@profpipe/core";
import { foldedImporter } from "@profpipe/importer-folded";
import { assertPassed, budget } from "@profpipe/reducer-budget";
import { lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";

const cwd = scratchFolder();
const run = (line: string) => profpipe(line.split(" "), { cwd });
const json = (line: string) => profpipeJson(line.split(" "), { cwd });
const near = (value: number) => expect.closeTo(value, 4);

/** A folder of folded stacks, from each stack's weight in each run. */
function folder(name: string, stacks: Record<string, number[]>) {
  mkdirSync(join(cwd, name));
  return Object.values(stacks)[0].map((_, i) => {
    const lines = Object.entries(stacks).flatMap(([stack, runs]) =>
      runs[i] ? `${stack} ${runs[i]}\n` : [],
    );
    writeFileSync(join(cwd, name, `${i + 1}.folded`), lines.join(""));
    return join(cwd, name, `${i + 1}.folded`);
  });
}

const steady = Array(6).fill(100);
folder("old", {
  "main;parse": [600, 612, 588, 606, 594, 600],
  "main;render": [300, 330, 270, 315, 285, 300],
  main: steady,
});
folder("new", {
  "main;parse": [720, 731, 708, 726, 715, 720],
  "main;render": [310, 345, 280, 320, 300, 305],
  main: steady,
});
folder("rough", { main: [900, 1100, 1000] });
const rougher = folder("rougher", { main: [1000, 1200, 1100] });
folder("two", { main: [1000, 1001] });

describe("diff --runs", () => {
  it("gives means, and intervals that are corrected for the three rows", () => {
    expect(json("diff --runs old new")).toMatchObject({
      runs: { before: 6, after: 6 },
      before: 1000,
      after: 1130,
      noise: near(38.152647),
      significant: true,
      noiseRows: 1,
      rows: [
        { name: "parse", before: 600, delta: 120, noise: near(13.730996), significant: true },
        { name: "render", delta: 10, noise: near(35.542758), significant: false },
        { name: "main", delta: 0, significant: false, total: { delta: 130, significant: true } },
      ],
    });
  });

  it.each(["text", "markdown"])("shows each ± in %s, and counts the rows of noise", (to) => {
    const { stdout } = run(`diff --runs old new --to ${to}`);
    expect(stdout).toMatch(/\+130\W.*±38\.2\W.*real/);
    expect(stdout).toMatch(/\+120\W+±13\.7\W.*real.*parse.*\n.*\+10\W+±35\.5\W.*noise.*render/);
    expect(stdout).toContain("1 row really changed; in 1 row the change is only noise");
  });

  it("puts a real change before larger noise, and counts a missing row as 0", () => {
    folder("calm", { "a;small": [50, 51, 49, 50], "a;wild": [0, 200, 0, 200] });
    folder("moved", { "a;small": [70, 71, 69, 70], "a;wild": [1000, 0, 1000, 0] });
    const expected = [
      { name: "small", delta: 20, significant: true },
      { name: "wild", before: 100, after: 500, significant: false },
    ];
    expect(json("diff --runs calm moved").rows.slice(0, 2)).toMatchObject(expected);
    expect(json("diff --runs calm moved --tree").root.children[0].children).toMatchObject(expected);
    expect(json("diff --runs calm moved --sort after").rows[0].name).toBe("wild");
  });

  it("counts a run of which the filters leave nothing", () => {
    folder("seldom", { rare: [0, 90, 0], main: [5, 6, 7] });
    expect(json("diff --runs seldom seldom --focus rare")).toMatchObject({
      before: 30,
      runs: { before: 3 },
    });
  });

  it("with --normalize, sees a changed share behind runs of any length", () => {
    folder("short", { a: [100, 300, 200], b: [100, 300, 200] });
    folder("long", { a: [600, 1800, 1200], b: [400, 1200, 800] });
    expect(json("diff --runs short long").rows[0].significant).toBe(false);
    expect(json("diff --runs short long --normalize")).toMatchObject({
      significant: false,
      rows: [
        { name: "a", delta: 200, significant: true },
        { name: "b", delta: -200, significant: true },
      ],
    });
  });

  it("takes identical runs for exact counts", () => {
    folder("ten", { main: [10, 10, 10] });
    folder("eleven", { main: [11, 11, 11] });
    expect(json("diff --runs ten eleven").rows).toMatchObject([{ noise: 0, significant: true }]);
  });

  it("without the flag adds a folder's files, and says so", () => {
    const report = json("diff old new");
    expect(report).toMatchObject({
      before: 6000,
      after: 6780,
      notes: [expect.stringContaining("--runs")],
    });
    expect(JSON.stringify(report)).not.toMatch(/"(noise|significant|samplingError)"/);
  });
});

describe("check --runs", () => {
  it("fails on growth that is over the limit and not noise, and names its cause", () => {
    const { status, stdout } = run("check --runs new --baseline old --max-growth 5%");
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /^FAIL .* grew by 130 ±38\.2 \(13\.0% ±3\.8%\).*\n +\+120 ±13\.7 +parse\n/,
    );
  });

  it("passes real growth that is within the limit", () => {
    expect(json("check --runs new --baseline old --max-growth 15%")).toMatchObject({
      passed: true,
      rows: [{ result: "pass", significant: true, noise: near(38.152647) }],
    });
  });

  const unsure = "check --runs rougher --baseline rough --max-growth 5%";

  it("is inconclusive where noise can explain the growth, and says how many runs it takes", () => {
    // A change of one deviation takes 17 runs a side, by SciPy's noncentral t.
    expect(run(unsure)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^inconclusive /),
      stderr: expect.stringMatching(/^warning: inconclusive.*about 17 runs/),
    });
    expect(json(unsure)).toMatchObject({
      passed: true,
      rows: [
        { result: "inconclusive", significant: false, noise: near(226.695794), runsNeeded: 17 },
      ],
    });
    expect(run(`${unsure} --to markdown`).stdout).toMatch(/`inconclusive`.*±227.*\| 17 \|/);
  });

  it("fails then with --fail-inconclusive", () => {
    expect(run(`${unsure} --fail-inconclusive`).status).toBe(1);
    expect(run(`${unsure} --fail-inconclusive --warn-only`).status).toBe(0);
  });

  it("says when a pass cannot rule out growth over the limit", () => {
    expect(run("check --runs rough --baseline rough --max-growth 5%").stdout).toContain(
      "too large to rule out",
    );
    expect(run("check --runs old --baseline old --max-growth 5%").stdout).not.toContain(
      "too large",
    );
  });

  it("holds each row, and a budget, to the same rule", () => {
    const resultOf = (flags: string) =>
      JSON.parse(run(`check --runs new ${flags} --json`).stdout).rows.at(-1);
    expect(resultOf("--baseline old --each-row --max-growth 15%")).toMatchObject({
      result: "fail",
      contributors: [{ name: "parse", noise: near(13.730996), significant: true }],
    });
    expect(resultOf("--baseline old --each-row --ignore parse --max-growth 1%")).toMatchObject({
      result: "inconclusive",
      contributors: [{ name: "render", significant: false }],
    });
    const results = [700, 718, 720].map((max) => resultOf(`--max parse=${max}`).result);
    expect(results).toEqual(["fail", "inconclusive", "pass"]);
  });

  it("gives the same verdict against a saved baseline as against its folder", () => {
    expect(run("check --runs old --save-baseline runs.json").status).toBe(0);
    const [saved, read] = ["runs.json", "old"].map((name) =>
      run(`check --runs new --baseline ${name} --each-row`),
    );
    expect(saved).toEqual(read);
    expect(json("check old/1.folded --baseline runs.json").rows).toMatchObject([
      { before: 1000, value: 1000 },
    ]);
    expect(run("check old --baseline runs.json")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("would be added up"),
    });
  });

  it("works from a test", async () => {
    const verdict = (failInconclusive: boolean) =>
      lastValueFrom(
        read(rougher, foldedImporter()).pipe(budget({ runs: true, max: 1050, failInconclusive })),
      );
    const [lenient, strict] = [await verdict(false), await verdict(true)];
    expect(() => assertPassed(lenient)).not.toThrow();
    expect(() => assertPassed(strict)).toThrow(/^inconclusive .* runs would settle it/);
  });
});

it.each([
  ["diff --runs old two", "at least 3 runs"],
  ["diff --runs old/1.folded new/1.folded", "at least 3 runs"],
  ["check --runs two --max 1", "at least 3 runs"],
  ["check --runs new --baseline old/1.folded", "at least 3 runs"],
  ["check --runs new new/1.folded --max 1", "given twice"],
  ["check new --max 1 --fail-inconclusive", "needs runs"],
  ["check --runs new --baseline v1.json", "the baseline has one run"],
  ["check --runs new --baseline old --to text -o old/1.folded", "this is an input"],
])("refuses %s", (line, words) => {
  const v1 = {
    metric: "samples",
    unit: "count",
    by: ["function"],
    conditions: [],
    baselineVersion: 1,
  };
  writeFileSync(
    join(cwd, "v1.json"),
    JSON.stringify({ ...v1, sections: [{ total: 0, rows: [] }] }),
  );
  expect(run(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
});

describe("one sampled capture", () => {
  /** So many samples of 32 KiB, as `record --allocations` writes them. */
  function heapProfile(name: string, samples: number) {
    const node = (functionName, selfSize, ...children) => ({
      callFrame: { functionName },
      selfSize,
      children,
    });
    const profpipe = { version: 1, threads: [{ labels: {}, length: 1 }], sampleBytes: 32768 };
    const head = node("(root)", 0, node("build", samples * 32768));
    writeFileSync(join(cwd, name), JSON.stringify({ head, samples: [], profpipe }));
  }
  heapProfile("a.heapprofile", 1200);
  heapProfile("b.heapprofile", 1300);
  // The difference of two Poisson counts deviates by the root of their sum.
  const samplingError = expect.closeTo(1.959964 * 50 * 32768, -3);

  it("keeps its verdict, shows its sampling error, and advises a rate that makes that half the limit", () => {
    const line = "check b.heapprofile --baseline a.heapprofile --max-growth";
    const { status, stdout } = run(`${line} 5%`);
    expect(status).toBe(1);
    expect(stdout).toMatch(/Sampling error .*±3\.06 MiB \(8\.2%\).*--sample-bytes 2048/);
    expect(run(`${line} 20%`).stdout).toMatch(/Sampling error .*\(8\.2%\)\.\n/);
    expect(json(`${line} 20%`).rows).toMatchObject([{ result: "pass", samplingError }]);
  });

  it("has the same error against a baseline that was saved from it", () => {
    run("check a.heapprofile --save-baseline a.json");
    expect(json("check b.heapprofile --baseline a.json --max-growth 20%").rows).toMatchObject([
      { samplingError },
    ]);
  });

  it("has it on each row of a diff", () => {
    expect(json("diff a.heapprofile b.heapprofile")).toMatchObject({
      samplingError,
      rows: [{ samplingError }],
    });
    expect(run("diff a.heapprofile b.heapprofile").stdout).toMatch(
      /\+3\.13 MiB +±3\.06 MiB .*build/,
    );
  });
});
