// Reports, stores and exports speak of the program, and not of its sample.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, writerIn } from "../support/paths.js";

const folder = scratchFolder();
const write = writerIn(folder);
const PLUGIN = ["--plugin", join(root, "tests/pipeline/fixtures/counted-plugin.js")];
const [MS, MiB] = [1e6, 2 ** 20];

const capture = (name, counted) => write(name, JSON.stringify({ counted }));
const json = (...args) => profpipeJson([...args, ...PLUGIN]);
const text = (...args) => profpipe([...args, ...PLUGIN]).stdout;
const selves = ({ rows }) =>
  Object.fromEntries(rows.filter(({ self }) => self).map(({ name, self }) => [name, self]));
function runs(name, all, writeOne = capture) {
  mkdirSync(join(folder, name));
  all.forEach((each, i) => writeOne(join(name, `run-${i}`), each));
  return join(folder, name);
}
const foldedRuns = (name, totals) =>
  runs(name, totals, (path, total) => write(`${path}.folded`, `main;parse ${total}\n`));

const build = capture("build", {
  metric: "time",
  totals: { elapsed: 1100 * MS, cpu: 1050 * MS, otherPrograms: 800 * MS, runtimeThreads: 50 * MS },
  rows: [
    ["main;plan", 200 * MS, { state: "running" }],
    ["main;wait", 850 * MS, { state: "sleeping" }],
  ],
});
const buffers = (name, external) =>
  capture(name, {
    metric: "bytes",
    origin: { sampleRate: 0.1 },
    totals: { allocated: 10 * MiB, allocatedExternal: external },
    rows: [["main;make", MiB]],
  });
const large = buffers("large", 190 * MiB);
const OUTSIDE = "(outside the JavaScript heap)";

describe("a large rest", () => {
  it("leads the summary, which says how much the samples explain", () => {
    const summary = text(build);
    expect(summary).toMatch(/self .*\n *800 ms .* \(other programs\)\n/);
    expect(summary).toContain("The samples explain 20.0% of the program's 1.00 s of busy time.");
    expect(summary).toContain("The program took 1.10 s, and 1.05 s of CPU time.");
  });

  it("is a row of top, a node of tree and a folded stack", () => {
    expect(selves(json("top", large))).toEqual({ [OUTSIDE]: 190 * MiB, make: 10 * MiB });
    expect(selves(json("top", large, "--by", "type"))[OUTSIDE]).toBe(190 * MiB);
    expect(json("tree", large).root.children[0]).toMatchObject({ name: OUTSIDE, total: 190 * MiB });
    expect(text("convert", large, "--to", "folded")).toContain(`${OUTSIDE} ${190 * MiB}`);
  });

  it("is only named behind a filter, which cannot tell whose it is", () => {
    const { rows, notes } = json("top", build, "--ignore", "plan");
    expect(rows.map(({ name }) => name)).not.toContain("(other programs)");
    expect(notes.join()).toContain("Not in this report: 800 ms. (other programs)");
  });

  it("is a change of its own in a diff", () => {
    const { rows, delta } = json("diff", buffers("small", MiB), large);
    expect(rows).toMatchObject([{ name: OUTSIDE, before: MiB, after: 190 * MiB }]);
    expect(delta).toBe(189 * MiB);
  });

  it("is named, and not compared, where one side has no totals", () => {
    const older = capture("older", { metric: "bytes", rows: [["main;make", 10 * MiB]] });
    const { delta, notes } = json("diff", older, large);
    expect(delta).toBe(0);
    expect(notes.join()).toContain("an unknown amount before and 190 MiB after");
  });

  it("makes a step in a trend", () => {
    const files = [1, 1, 1, 1, 90, 90, 90, 90].map((size, i) => buffers(`t${i}`, size * MiB));
    expect(json("trend", ...files).steps).toMatchObject([
      { before: 11 * MiB, after: 100 * MiB, causes: [{ name: OUTSIDE }] },
    ]);
  });
});

it("gives a small rest no row", () => {
  const { total, notes } = json("top", buffers("plain", MiB / 2));
  expect(total).toBe(10 * MiB);
  expect(notes.join()).toContain("explain 95.2%");
});

it("gives sampled allocations as recorded only when asked", () => {
  expect(selves(json("top", large, "--no-estimate"))).toEqual({ make: MiB });
});

it("says how much may be missing from a function's total", () => {
  const rows = [["deep;leaf", 500 * MS, { unplaced: "cut stacks" }]];
  const cut = capture("cut", { metric: "time", rows });
  expect(text("top", cut)).toContain("500 ms is in cut stacks");
});

describe("totals", () => {
  it.each(["pb.gz", "speedscope.json"])(
    "survive an export as %s, unless it is a part",
    (ending) => {
      const [whole, part] = ["whole", "part"].map((name) => join(folder, `${name}.${ending}`));
      text("convert", large, "-o", whole);
      text("convert", build, "--ignore", "plan", "-o", part);
      expect(selves(json("top", whole))).toEqual({ [OUTSIDE]: 190 * MiB, make: 10 * MiB });
      expect(json("top", part).captures[0].counters).toEqual({});
    },
  );

  it("survive a store, also beside a capture that has none", () => {
    const store = join(folder, "store");
    const rows = [["main;make", MiB]];
    const older = capture("stored", { metric: "bytes", origin: { sampleRate: 0.1 }, rows });
    text("store", "add", store, large, buffers("again", 110 * MiB), older);
    const query = ["top", `store:${store}`];
    expect(selves(json(...query))).toEqual({ [OUTSIDE]: 300 * MiB, make: 30 * MiB });
    expect(selves(json(...query, "--no-estimate"))).toEqual({ make: 3 * MiB });
  });
});

describe("diff --runs", () => {
  const usual = foldedRuns("usual", [1000, 1010, 990, 1005, 995, 1000]);
  const doubled = foldedRuns("doubled", [2000, 2010, 1990, 2005, 1995, 2000]);
  const stalled = foldedRuns("stalled", [1000, 1010, 990, 1005, 995, 8000]);

  it("sees a doubling behind a stall, and names the run that it leaves out", () => {
    const found = json("diff", "--runs", stalled, doubled);
    expect(found).toMatchObject({ before: 1000, after: 2000, significant: true });
    expect(found.notes.join()).toMatch(/outlier: .*run-5/);
  });

  it("takes a stall for no change", () => {
    expect(json("diff", "--runs", usual, stalled)).toMatchObject({ delta: 0, significant: false });
  });

  it("compares busy time, and elapsed time beside it", () => {
    const waiting = (name, wait) =>
      runs(
        name,
        [0, 2, -2, 1, -1, 0].map((off) => ({
          metric: "time",
          totals: { elapsed: (50 + wait + off) * MS },
          rows: [
            ["main;work", (50 + off) * MS],
            ["(idle)", wait * MS, { state: "idle" }],
          ],
        })),
      );
    const sides = [waiting("together", 20), waiting("serial", 1000)];
    expect(json("diff", "--runs", ...sides)).toMatchObject({
      delta: 0,
      elapsed: { before: 70 * MS, after: 1050 * MS, significant: true },
    });
    expect(json("diff", "--runs", "--include-idle", ...sides).delta).toBe(980 * MS);
  });

  it.each([
    ["time", true],
    ["bytes", false],
  ])("says across the board of %s: %s", (metric, acrossTheBoard) => {
    const side = (name, factor) =>
      runs(
        `${metric}-${name}`,
        [0, 1, 2].map((off) => ({
          metric,
          rows: Array.from({ length: 30 }, (_, i) => [`main;f${i}`, (100 + i + off) * factor]),
        })),
      );
    expect(json("diff", "--runs", side("fast", 10), side("slow", 13))).toMatchObject({
      significant: true,
      acrossTheBoard,
    });
  });
});

describe("trend", () => {
  it("keeps commits in order of time, also where their hashes are all digits", () => {
    const store = join(folder, "commits");
    const commits = ["9182736", "1029384", "5647382"];
    commits.forEach((commit, i) => {
      const labels = ["--label", `commit=${commit}`, "--time", `2026-03-0${i + 1}`];
      profpipe(["store", "add", store, write(`${commit}.folded`, "main 5\n"), ...labels]);
    });
    const { rows } = profpipeJson(["trend", `store:${store}`, "--by", "commit"]);
    expect(rows.map(({ name }) => name)).toEqual(commits);
  });

  it.each(["time", "bytes"])("names a new function that makes all others grow in %s", (metric) => {
    const below = (caller, run) =>
      Array.from({ length: 30 }, (_, i) => [`${caller};f${i}`, 1000 + i + (run % 3)]);
    const files = Array.from({ length: 8 }, (_, run) => {
      const rows = [...below("main", run), ...(run >= 4 ? below("main;retry", run) : [])];
      return capture(`${metric}${run}`, { metric, rows });
    });
    const [step] = json("trend", ...files).steps;
    expect(step.acrossTheBoard).toBe(false);
    expect(step.causes[0]).toMatchObject({ name: "retry", isNew: true });
  });
});

it.each([
  [["--by", "thread"], "(none) is what has no thread."],
  [["--own", "nothing"], "(none) has no frame of your own code"],
])("explains (none) where it leads, with %s", (flags, note) => {
  expect(profpipe(["top", write("one.folded", "main;parse 5\n"), ...flags]).stdout).toContain(note);
});
