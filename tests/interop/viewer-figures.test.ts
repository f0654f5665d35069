// Views in which a figure could be wrong without looking so.
import { statSync } from "node:fs";
import { join } from "node:path";
import { formatValue, metrics, write } from "@profpipe/core";
import { pprof } from "@profpipe/exporter-pprof";
import { samples } from "@profpipe/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { profpipeJson } from "../support/cli.js";
import { corpus, root, scratchFolder, writerIn } from "../support/paths.js";
import { writeCaptures, writeLargeRuns } from "../support/viewer-captures.js";
import { useViewer } from "../support/viewer.js";

const folder = scratchFolder();
beforeAll(() => writeCaptures(folder));
const { view, offline } = useViewer(folder);
const json = (...args) => profpipeJson(args, { cwd: folder });
const saved = writerIn(folder);
const first = (rows, key, count = 5) => rows.slice(0, count).map((row) => row[key]);
const example = (name) => join(root, "examples/captures", name);
const profile = (name, text, options?) =>
  write(samples(text, options), pprof(), join(folder, name));

describe("a page that is too small for every call", () => {
  const [before, after] = ["large/old/0.folded", "large/new/0.folded"];
  beforeAll(() => writeLargeRuns(folder));

  test("has the exact table of a diff: swapped, normalized, and for one side", async () => {
    const viewer = await offline("diff", before, after);
    expect(await viewer.text(".notes")).toContain("(smaller calls)");
    expect(statSync(join(folder, "page.html")).size).toBeGreaterThan(4.3e6);
    expect(await viewer.texts("[aria-label=Views] a")).not.toContain("Inverted");
    await viewer.click("Table");
    await viewer.select("Show", "0");
    expect(await viewer.column("change", 5)).toEqual(
      first(json("diff", after, before).rows, "delta"),
    );
    await viewer.click("Normalize");
    const scaled = first(json("diff", after, before, "--normalize").rows, "before");
    expect(await viewer.column("before", 5)).toEqual(scaled.map((each) => expect.closeTo(each, 6)));
    await viewer.select("Compared with", "");
    expect(await viewer.column("total", 5)).toEqual(first(json("top", before).rows, "total"));
  });

  test("has the exact means of runs, and margins that are no narrower", async () => {
    const viewer = await offline("diff", "--runs", "large/old", "large/new");
    await viewer.click("Table");
    const { rows } = json("diff", "--runs", "large/old", "large/new");
    expect(await viewer.column("after", 5)).toEqual(
      first(rows, "after").map((each) => expect.closeTo(each, 6)),
    );
    const [noise] = await viewer.column("noise", 1);
    expect(noise).toBeGreaterThanOrEqual(rows[0].noise);
    expect(await viewer.text(".rows [role=row]")).toContain("≤ ±");
  });

  test("marks bounds where they stand, gives them no shares, and shows no command for them", async () => {
    const viewer = await offline("convert", before);
    await viewer.click("Inverted");
    expect(await viewer.hover(1, 0.05)).toMatch(/^shared\d Total ≥ [\d,]+$/);
    await viewer.click("Table");
    await viewer.act("shared0");
    expect(await viewer.text('[aria-label="Called by"] .number')).toMatch(/^≥ [\d,]+$/);
    expect(await viewer.texts("aside button")).not.toContain("Drop its stacks");
    await viewer.click("Focus on it");
    expect(await viewer.text(".view .summary")).toContain("≥");
    expect(await viewer.text(".rows .number")).toMatch(/^≥ [\d,]+$/);
    expect(await viewer.page.$("footer code")).toBe(null);
  });
});

test("an offline heap has a class's true paths, and no link that leads nowhere", async () => {
  const heap = example("heap-after.json.gz");
  const viewer = await offline("convert", heap);
  await viewer.click("Classes");
  await viewer.act("table");
  const { rows } = json("why", heap, "--class", "table");
  expect((await viewer.texts("aside li .object")).slice(0, 5)).toEqual(
    rows
      .slice(0, 5)
      .map(({ path, count, name }) => `${path} ${formatValue(count, "count")} × ${name}`),
  );
  await viewer.after(viewer.page.click("aside li a"));
  const { length } = await viewer.page.$$("aside li a");
  expect(length).toBeGreaterThan(1);
  for (let i = 0; i < length; i++) {
    const address = viewer.page.url();
    await viewer.after((await viewer.page.$$("aside li a"))[i].click());
    expect(await viewer.text("aside .figures")).toMatch(/^Retained/);
    if (viewer.page.url() !== address) await viewer.back();
  }
});

test("a function that has moved is itself on both sides of a diff, and its namesake is not", async () => {
  await profile("was.pb.gz", "main@a.js#1;run@a.js#10 30\nother@a.js#5;run@a.js#11 7");
  await profile("is.pb.gz", "main@a.js#1;run@a.js#12 50\nother@a.js#5;run@a.js#13 7");
  const viewer = await view("was.pb.gz", "is.pb.gz");
  await viewer.click("Table");
  await viewer.act("run a.js:12");
  expect(await viewer.texts('[aria-label^="Called by"] li')).toEqual([
    "30 100.0% main a.js:1",
    "50 100.0% main a.js:1",
  ]);
  await viewer.click("Before");
  expect(await viewer.text("aside .summary")).toBe("Everywhere: total 30 self 30");
  await viewer.back();
  await viewer.click("Focus on it");
  expect(await viewer.command()).toMatchObject({ before: 30, after: 50 });
});

test("no filter picks a namesake that has a moved function's place in the other run", async () => {
  await profile("was.pb.gz", "main@a.js#1;run@a.js#10 30\nother@a.js#5;run@a.js#11 7");
  await profile("is.pb.gz", "main@a.js#1;run@a.js#11 50\nother@a.js#5;run@a.js#12 7");
  const viewer = await view("was.pb.gz", "is.pb.gz");
  await viewer.click("Table");
  await viewer.act("run a.js:11", "Focus on it");
  expect(await viewer.text("aside [role=alert]")).toContain("namesake");
  expect(await viewer.command()).toMatchObject({ before: 37, after: 57 });
  await viewer.click("Before");
  await viewer.click("Focus on it");
  expect(await viewer.command()).toMatchObject({ total: 30 });
});

describe("search", () => {
  test("finds the start of (anonymous)", async () => {
    await profile("unnamed.pb.gz", "main@a.js#1;@a.js#3 30\nmain@a.js#1 5");
    const viewer = await view("unnamed.pb.gz");
    await viewer.search("(anon");
    expect(await viewer.text(".matches b")).toBe("30");
  });

  test.each(["$String.__add__", "Vec.hx:13"])("finds %s as it is on the screen", async (text) => {
    const viewer = await view(example("game.track.dump"));
    await viewer.click("Table");
    await viewer.select("By", "line");
    await viewer.search(text);
    expect(await viewer.text(".rows .place")).toContain(text);
    await viewer.click("Flame graph");
    expect(await viewer.text(".matches")).toMatch(/^Matches/);
  });

  test("finds a heap's path and an object's id, and opens an object that is in no row", async () => {
    const heap = example("heap-after.json.gz");
    const viewer = await view(heap);
    const { path, id } = json("retained", heap, "--by", "holder").rows.find((row) =>
      row.path.includes("[*]"),
    );
    for (const text of [path, id]) {
      await viewer.search(text);
      expect(await viewer.column("id")).toContain(id);
    }
    const small = json("retained", heap).rows.at(-1);
    await viewer.search(small.id);
    await viewer.click(`Open the object ${small.id}`);
    expect(await viewer.text("aside .path")).toBe(small.path);
  });

  test("in a table of types counts the rows, and not the stacks", async () => {
    const file = example("game.track.dump");
    const viewer = await view(file, "--by", "type");
    await viewer.click("Table");
    await viewer.search("World");
    const { rows } = json("top", file, "--by", "type");
    const sum = rows.reduce((all, { name, self }) => all + (name.includes("World") ? self : 0), 0);
    expect(await viewer.text(".matches b")).toBe(formatValue(sum, "bytes"));
  });

  test("steps to a match within a match", async () => {
    const viewer = await view(saved("nested.folded", "main;walk;visit;walk 6\nmain;walk 3\n"));
    await viewer.search("walk");
    await viewer.press("Enter", "Enter");
    expect(await viewer.text(".matches")).toContain("2 of 2");
    expect(await viewer.text("aside .figures")).toMatch(/^Total 6 /);
  });

  test("in a normalized diff scales by the whole runs", async () => {
    const runs = [
      saved("a.folded", "main;f 10\nmain;g 40\n"),
      saved("b.folded", "main;f 50\nmain;g 50\n"),
    ];
    const viewer = await view(...runs, "--normalize");
    await viewer.search("^f$");
    expect(await viewer.text(".matches b")).toBe("20 → 50");
  });
});

describe("time order", () => {
  /** The share of a row that is painted. */
  const filled = async (viewer, row) => {
    const pixels = await viewer.pixels(row, 0, 700);
    return pixels.filter((rgb) => rgb.some(Boolean)).length / pixels.length;
  };

  test("fills a HashLink thread that is always busy", async () => {
    const viewer = await view(corpus("hashlink/cpu/threads.hlprofile.dump"));
    await viewer.click("Time order");
    expect(await filled(viewer, 0)).toBeGreaterThan(0.95);
  });

  test("has beside it the functions of its own thread", async () => {
    const viewer = await view(corpus("hashlink/cpu/threads.hlprofile.dump"));
    await viewer.click("Time order");
    const leaders = await viewer.texts("aside li");
    const [, thread] = /This is (.*)\. Choose/.exec(await viewer.text(".notes"));
    await viewer.click(thread, "button");
    expect(leaders).toEqual(await viewer.texts("aside li"));
  });

  test("draws a call across V8's collections, without their time", async () => {
    const callFrame = (functionName, url = "") => ({
      functionName,
      url,
      scriptId: "0",
      lineNumber: url ? 0 : -1,
      columnNumber: url ? 0 : -1,
    });
    const nodes = [
      { id: 1, callFrame: callFrame("(root)"), children: [2, 3] },
      { id: 2, callFrame: callFrame("build", "a.js") },
      { id: 3, callFrame: callFrame("(garbage collector)") },
    ];
    const ticks = [2, 2, 3, 2, 3, 3, 2, 2, 2, 2];
    const times = {
      startTime: 0,
      endTime: 10_000,
      timeDeltas: ticks.map((_, i) => (i ? 1000 : 0)),
    };
    const viewer = await view(
      saved("gc.cpuprofile", JSON.stringify({ nodes, samples: ticks, ...times })),
    );
    await viewer.click("Time order");
    expect(await viewer.hover(0, 0.5)).toMatch(/^build .* Total 7.00 ms .* Lasts 10.0 ms/);
    expect(await viewer.hover(1, 0.5)).toMatch(/^\(garbage collector\) Total 2.00 ms/);
  });
});

test("one side of a diff of repeats has their means", async () => {
  const viewer = await view("--runs", "old", "new");
  await viewer.click("Table");
  await viewer.act("slower");
  await viewer.click("Before");
  expect(await viewer.column("self", 2)).toEqual(
    [3000, 2002].map((each) => expect.closeTo(each, 6)),
  );
  expect((await viewer.command()).rows[1].self).toBeCloseTo(2002, 6);
});

test("a row of like holders says that it opens one of them, and another dump forgets the object", async () => {
  const heaps = ["before", "after"].map((name) => corpus(`v8/chat-${name}.heapsnapshot.gz`));
  const viewer = await view(...heaps);
  await viewer.click("Holders");
  const { id, count } = json("retained", heaps[1], "--by", "holder", "--limit", "200").rows.find(
    (row) => row.count > 1,
  );
  await viewer.search(`^${id}$`);
  await viewer.press("Enter");
  expect(await viewer.text("aside .notes")).toContain(
    `one of ${formatValue(count, "count")} like objects`,
  );
  await viewer.select("Show", "0");
  expect(await viewer.text("aside")).toMatch(/^Choose a row/);
});

test("a diff of Zig reports opens on a section that has changed", async () => {
  const reports = ["before", "after"].map((name) => corpus(`zig/${name}.report.txt`));
  const viewer = await view(...reports);
  await viewer.click("Table");
  expect((await viewer.command()).delta).not.toBe(0);
});

test("two files in different units are compared only by a metric that the user chooses", async () => {
  await profile("time.pb.gz", "f 3 500", {
    metrics: [metrics.count, metrics.time],
    defaultMetric: "time",
  });
  await profile("bytes.pb.gz", "f 4 900", {
    metrics: [metrics.count, metrics.bytes],
    defaultMetric: "bytes",
  });
  const viewer = await view();
  await viewer.drop(...["time.pb.gz", "bytes.pb.gz"].map((name) => join(folder, name)));
  expect(await viewer.text("[role=alert]")).toMatch(/cannot compare.*"Metric"/);
  await viewer.select("Metric", "count");
  expect(await viewer.text(".view .summary")).toMatch(/^count before/);
});

test("no command is shown that would give other figures", async () => {
  // A command would focus first, and so on a frame that the page has not got.
  const viewer = await offline("convert", "game.pb.gz", "--label-root", "source");
  await viewer.click("Table");
  await viewer.act("game.pb.gz", "Focus on it");
  expect(await viewer.column("total", 1)).toEqual([65]);
  expect(await viewer.page.$("footer code")).toBe(null);

  const timed = await view(corpus("hashlink/cpu/before.hlprofile.dump"));
  await timed.click("Time order");
  expect(await timed.page.$("footer code")).toBe(null);
});
