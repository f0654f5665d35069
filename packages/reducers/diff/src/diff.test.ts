import { encodeText, metrics, toBytes } from "@profpipe/core";
import { checkReducer, emit, samples, stackText } from "@profpipe/testing";
import fc from "fast-check";
import { EMPTY, lastValueFrom, map } from "rxjs";
import { describe, expect, it } from "vitest";
import { diff, type DiffNode, diffTable, diffTree } from "./index.js";

const compare = (before, after, options = {}) => lastValueFrom(after.pipe(diff(before, options)));

const before = samples(`
  main;ai;scanCell;distance 10 thread=1
  main;render 40 thread=2
  main;physics 50 thread=1
`);
const after = samples(`
  main;ai;scanAll;distance 100 thread=1
  main;ai;scanAll 30 thread=1
  main;render 20 thread=2
  main;physics 50 thread=1
`);

function outline({ name, before: old, after: now, status = "", children }: DiffNode): string[] {
  return [
    `${name} ${old}>${now} ${status}`.trim(),
    ...children.flatMap(outline).map((line) => `  ${line}`),
  ];
}

describe("an exporter", () => {
  async function given(accepts, reports = after.pipe(diff(before))) {
    let report;
    const take = (each) => ((report = each), encodeText([]));
    await toBytes(reports, { apiVersion: 1, name: "spy", accepts, export: take });
    return report;
  }

  it("of tables gets the table, also of a copy", async () => {
    const changes = await compare(before, after);
    expect((await given(["table", "tree"])).rows).toEqual(diffTable(changes).rows);
    const copy = { ...changes, notes: ["Mine."] };
    expect(await given(["table"], copy)).toEqual(diffTable(copy));
  });

  it("of stacks gets the stacks, and one of neither is refused", async () => {
    expect((await given(["table", "stacks"])).kind).toBe("stacks");
    await expect(given(["tree"])).rejects.toThrow("not a stacks report");
  });
});

it("fails on a label only if neither side has it", async () => {
  const plain = samples("main 1");
  const labelled = plain.pipe(map((event) => ({ ...event, labels: { zone: "a" } })));
  const by = "zone";
  await expect(compare(plain, plain, { by })).rejects.toThrow('no event has the label "zone"');
  await expect(compare(EMPTY, plain, { by })).rejects.toThrow('no event has the label "zone"');
  for (const sides of [
    [plain, labelled],
    [labelled, plain],
  ]) {
    expect(diffTable(await compare(...sides, { by })).rows).toHaveLength(2);
  }
  for (const options of [{ by, optionalLabels: true }, { by: "thread" }]) {
    expect((await compare(plain, plain, options)).entries).toHaveLength(1);
  }
});

it("spells the options in the notes of tables and trees as it is told", async () => {
  const period = { value: 1, unit: "count" };
  const sampled = samples("main 9", { period });
  const spell = (option) => `<${option}>`;
  expect(diffTable(await compare(sampled, sampled)).notes.join()).toContain("`runs` measures");
  expect(diffTree(await compare(sampled, sampled, { spell })).notes.join()).toContain("<runs>");
});

describe("a table", () => {
  it("has what changed, the largest change in self weight first", async () => {
    const table = diffTable(await compare(before, after));
    expect(table).toMatchObject({
      metric: "samples",
      unit: "count",
      before: 100,
      after: 200,
      delta: 100,
      ratio: 1,
    });
    expect(
      table.rows.map((row) => [
        row.name,
        row.before,
        row.after,
        row.ratio,
        row.total.delta,
        row.status,
      ]),
    ).toEqual([
      ["distance", 10, 100, 9, 90, undefined],
      ["scanAll", 0, 30, null, 130, "new"],
      ["render", 40, 20, -0.5, -20, undefined],
      ["ai", 0, 0, null, 120, undefined],
      ["main", 0, 0, null, 100, undefined],
      ["scanCell", 0, 0, null, -10, "gone"],
    ]);
  });

  it("sorts and prunes", async () => {
    const changes = await compare(before, after);
    expect(diffTable(changes, { sort: "total", limit: 1 })).toMatchObject({
      rows: [{ name: "scanAll" }],
      omitted: 5,
    });
    expect(diffTable(changes, { min: 30 }).rows.map(({ name }) => name)).toEqual([
      "distance",
      "scanAll",
    ]);
  });

  it("groups by a label, alone or with functions", async () => {
    expect(diffTable(await compare(before, after, { by: "thread" })).rows).toMatchObject([
      { name: "1", delta: 120 },
      { name: "2", delta: -20 },
    ]);
    const { rows } = diffTable(await compare(before, after, { by: ["thread", "function"] }));
    expect(rows.filter(({ name }) => name === "main")).toMatchObject([
      { labels: { thread: "1" }, total: { delta: 120 } },
      { labels: { thread: "2" }, total: { delta: -20 } },
    ]);
  });

  it("goes by type without stacks, where a type that begins to leak is not new", async () => {
    const run = (frees: boolean) =>
      emit((out) => {
        const capture = out.begin({
          metrics: [metrics.liveBytes, metrics.bytes],
          hasStacks: false,
        });
        capture.allocation({ type: "Node", bytes: 64 });
        if (frees) capture.allocation({ type: "Node", bytes: 64, action: "free" });
      });
    const { rows } = diffTable(await compare(run(true), run(false)));
    expect(rows.map(({ name, delta, status }) => [name, delta, status])).toEqual([
      ["Node", 64, undefined],
    ]);
  });
});

describe("a tree", () => {
  it("has the paths that changed", async () => {
    expect(outline(diffTree(await compare(before, after)).root)).toEqual([
      "(all) 100>200",
      "  main 100>200",
      "    ai 10>130",
      "      scanAll 0>130 new",
      "        distance 0>100 new",
      "      scanCell 10>0 gone",
      "        distance 10>0 gone",
      "    render 40>20",
    ]);
  });

  it("can be inverted, grouped and cut", async () => {
    const tree = diffTree(await compare(before, after, { by: "thread" }), {
      inverted: true,
      maxDepth: 1,
    });
    expect(outline(tree.root)).toEqual([
      "(all) 100>200",
      "  1 60>180",
      "    distance 10>100",
      "    scanAll 0>30 new",
      "  2 40>20",
      "    render 40>20",
    ]);
  });

  it("may be very deep", async () => {
    const deep = (weight: number) => samples(`${"f;".repeat(20_000)}g ${weight}`);
    const changes = await compare(deep(1), deep(3));
    expect(diffTree(changes).root.children[0].delta).toBe(2);
    expect(diffTable(changes).rows.map(({ total }) => total.delta)).toEqual([2, 2]);
  });
});

describe("the stacks", () => {
  it("line up, with the names and lines of the later run", async () => {
    const { entries } = await compare(
      samples("f@a#1:2;#1#2@a:3 4\nold 1"),
      samples("f@a#5:6;#3#4@a:7 9"),
    );
    expect(entries.map((entry) => [stackText(entry.stack), entry.before, entry.values])).toEqual([
      ["f;#3#4", [4], [9]],
      ["old", [1], [0]],
    ]);
    expect(entries[0].stack?.parent?.frame.func.line).toBe(5);
  });

  it("can be normalized, which leaves nothing of a longer run of the same", async () => {
    const changes = await compare(samples("a 1\nb 2\nc 4"), samples("a 0.3\nb 0.6\nc 1.2"), {
      normalize: true,
    });
    expect(diffTable(changes)).toMatchObject({
      rows: [],
      delta: 0,
      notes: [expect.stringContaining("0.3")],
    });
  });

  it("say when the sample rates differ", async () => {
    const { notes } = await compare(samples("a 1", { sampleRate: 0.1 }), samples("a 10"));
    expect(notes).toEqual([expect.stringContaining("0.1 and 1")]);
  });

  it("take a run without events for zero", async () => {
    expect(diffTable(await compare(EMPTY, after, { normalize: true }))).toMatchObject({
      before: 0,
      after: 200,
    });
    expect(diffTable(await compare(before, EMPTY))).toMatchObject({
      metric: "samples",
      before: 100,
      after: 0,
    });
  });
});

describe("metrics", () => {
  it("are found by name, wherever each run has them", async () => {
    const old = samples("a 1 100", { metrics: [metrics.samples, metrics.time] });
    const now = samples("a 300 2", { metrics: [metrics.time, metrics.samples] });
    expect(diffTable(await compare(old, now))).toMatchObject({ metric: "samples", delta: 1 });
    expect(diffTable(await compare(old, now, { metric: "time" }))).toMatchObject({ delta: 200 });
  });

  it("in other units are an error that names both inputs", async () => {
    const cost = (unit: string) =>
      samples("a 1", { source: `${unit}.out`, metrics: [{ name: "cost", unit }] });
    await expect(compare(cost("bytes"), cost("joules"))).rejects.toMatchObject({
      code: "incompatible",
      message: expect.stringMatching(/bytes\.out.*joules\.out/),
    });
  });
});

describe("on random runs", () => {
  const names = fc.array(fc.constantFrom("a", "b", "c", "__proto__"), { maxLength: 5 });
  const run = fc.array(fc.tuple(names, fc.integer({ min: 1, max: 99 })), { minLength: 1 });
  const eventsOf = (lines) =>
    samples(lines.map(([stack, weight]) => `${stack.join(";") || "-"} ${weight}`).join("\n"));
  const weightOf = (lines, counts) =>
    lines.reduce((sum, [stack, weight]) => sum + (counts(stack) ? weight : 0), 0);

  it("rows agree with a count by hand, and add up to the whole change", async () => {
    const property = fc.asyncProperty(run, run, async (old, now) => {
      const table = diffTable(await compare(eventsOf(old), eventsOf(now)));
      const change = (counts) => weightOf(now, counts) - weightOf(old, counts);
      for (const name of ["a", "b", "c", "__proto__"]) {
        const row = table.rows.find((each) => each.name === name);
        expect(row?.delta ?? 0).toBe(change((stack) => stack.at(-1) === name));
        expect(row?.total.delta ?? 0).toBe(change((stack) => stack.includes(name)));
      }
      expect(table.rows.reduce((sum, { delta }) => sum + delta, 0)).toBe(change(() => true));
    });
    await fc.assert(property, { seed: 6 });
  });

  it("a run against itself, in any order, is empty", async () => {
    const frames = fc.array(
      fc.constantFrom("@a#1", "@a#2", "f@a#3", "f@a#4:5", "fun$1@a:1", "fun$2@a:1"),
    );
    const property = fc.asyncProperty(fc.array(fc.tuple(frames, fc.nat(9))), async (lines) => {
      const changes = await compare(eventsOf(lines), eventsOf(lines.toReversed()));
      expect([diffTable(changes).rows, diffTree(changes).root.children]).toEqual([[], []]);
    });
    await fc.assert(property, { seed: 6 });
  });
});

it("passes the conformance kit", () => checkReducer(diff(EMPTY)));

it("shows what did not change only when asked", async () => {
  const changes = await compare(before, after);
  const has = (report) => JSON.stringify(report.rows ?? report.root).includes("physics");
  expect([diffTable(changes), diffTree(changes)].map(has)).toEqual([false, false]);
  const unchanged = true;
  expect([diffTable(changes, { unchanged }), diffTree(changes, { unchanged })].map(has)).toEqual([
    true,
    true,
  ]);
});
