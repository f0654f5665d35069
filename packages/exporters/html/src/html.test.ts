import { createHash } from "node:crypto";
import { collectStacks, metrics, toBytes } from "@profpipe/core";
import { checkExporter, emit, samples } from "@profpipe/testing";
import fc from "fast-check";
import { EMPTY, lastValueFrom } from "rxjs";
import { describe, expect, test } from "vitest";
import { html } from "./index.js";
import { type Frame, nameOf, pathTo, unpackFrames } from "./page/frames.js";

const pageOf = async (source, options?) =>
  new TextDecoder().decode(await toBytes(source, html(options)));

/** What the page's script would see. */
async function open(source, metric = 0) {
  const page = await pageOf(source);
  const data = JSON.parse(/<script id="data".*?>(.*?)<\/script>/s.exec(page)[1]);
  const view = data.views[metric];
  const frames = unpackFrames(view.graph);
  const name = (frame: Frame) => nameOf(frame, data.functions);
  const rows = new Map(view.rows.map(([func, ...figures]) => [data.functions[func][0], figures]));
  const each = (figures) =>
    frames.map((frame) => `${pathTo(frame).map(name).join(";")} ${figures(frame).join(" ")}`);
  return { bytes: Buffer.byteLength(page), data, view, frames, rows, each, name };
}

/** Samples on stacks given as lists of names. */
const stacksOf = (stacks: Iterable<[string[], number]>) =>
  emit((out) => {
    const capture = out.begin({ metrics: [metrics.samples] });
    for (const [names, weight] of stacks) {
      const stack = out.stack(names.map((name) => out.frame({ func: { name } })));
      capture.sample({ stack, values: [weight] });
    }
  });

test("passes the conformance kit", () => checkExporter(html()));

describe("figures", () => {
  test("merges the lines of a function, puts the widest first and counts recursion once", async () => {
    const { each, rows } = await open(samples("main:1;a 1\nmain:2;b;b 4\nmain:3;b 2\n- 3"));
    expect(each(({ self, total }) => [self, total])).toEqual([
      "all 0 10",
      "all;main 0 7",
      "all;main;b 2 6",
      "all;main;b;b 4 4",
      "all;main;a 1 1",
      "all;(none) 3 3",
    ]);
    expect(Object.fromEntries(rows)).toEqual({
      main: [0, 7],
      a: [1, 1],
      b: [6, 6],
      "(none)": [3, 3],
    });
  });

  test("has every metric, and begins with the report's", async () => {
    const events = samples("a 5 1\nb 0 2", { metrics: [metrics.bytes, metrics.count] });
    const { data } = await open(events.pipe(collectStacks({ metric: "count" })));
    expect(data.shown).toBe(1);
    expect(data.views).toMatchObject([
      { name: "bytes", total: 5, graph: { self: [5] } },
      { name: "count", total: 3, graph: { self: [2, 1] } },
    ]);
  });

  test("gives negative values room, and keeps their sign", async () => {
    const { each } = await open(samples("main;alloc 8\nmain;free -8"));
    expect(each(({ total, width }) => [total, width])).toEqual([
      "all 0 16",
      "all;main 0 16",
      "all;main;alloc 8 8",
      "all;main;free -8 8",
    ]);
  });

  test("keeps what is gone in the picture of a diff", async () => {
    const report = await lastValueFrom(samples("a;new 5\na;gone 0").pipe(collectStacks()));
    const entries = report.entries.map((entry, i) => ({ ...entry, before: [[0], [3]][i] }));
    const { each, rows } = await open({ ...report, entries, diff: true });
    expect(each(({ totalBefore, total, width }) => [totalBefore, total, width])).toEqual([
      "all 3 5 8",
      "all;a 3 5 8",
      "all;a;new 0 5 5",
      "all;a;gone 3 0 3",
    ]);
    expect(rows.get("gone")).toEqual([0, 0, 3, 3]);
  });

  test("writes a page for no events", async () => {
    expect((await open(EMPTY)).view).toMatchObject({ total: 0, rows: [] });
  });

  test("the table agrees with a plain count", async () => {
    const stack = fc.array(fc.constantFrom(..."abcd"), { minLength: 1, maxLength: 6 });
    const profile = fc.array(fc.tuple(stack, fc.integer({ min: 1, max: 99 })));
    const agrees = fc.asyncProperty(profile, async (stacks) => {
      const { rows } = await open(stacksOf(stacks));
      const sum = (counts) => stacks.reduce((all, [names, n]) => all + (counts(names) ? n : 0), 0);
      for (const name of "abcd") {
        const expected = [
          sum((names) => names.at(-1) === name),
          sum((names) => names.includes(name)),
        ];
        expect(rows.get(name) ?? [0, 0]).toEqual(expected);
      }
    });
    await fc.assert(agrees, { seed: 6, numRuns: 50 });
  });
});

describe("large profiles", () => {
  test("stay under 5 MB, with the total conserved and the table exact", async () => {
    function* stacks(): Iterable<[string[], number]> {
      for (let i = 0; i < 100_000; i++) {
        yield [[`module ${i % 400}`, `a function with a long name, ${i}`, "leaf"], 1 + (i % 7)];
      }
    }
    const total = [...stacks()].reduce((sum, [, weight]) => sum + weight, 0);
    const { bytes, frames, rows, view, name } = await open(stacksOf(stacks()));
    expect(bytes).toBeLessThan(5e6);
    expect(frames[0].total).toBe(total);
    const drawn = frames.filter((frame) => name(frame) === "leaf");
    expect(drawn.length).toBeLessThan(100_000);
    expect(rows.get("leaf")).toEqual([total, total]);
    expect(rows.size + view.omitted).toBe(100_401);
  });

  test("stay under 5 MB when the names are huge", async () => {
    const stacks = Array.from({ length: 2000 }, (_, i) => [[`${i}${"<é".repeat(5000)}`], 1]);
    const { bytes, frames } = await open(stacksOf(stacks));
    expect(bytes).toBeLessThan(5e6);
    expect(frames[0].total).toBe(2000);
  });

  test("end a stack 100,000 deep in a merged frame", async () => {
    const names = [...Array<string>(100_000).fill("again"), "last"];
    const { frames, rows } = await open(stacksOf([[names, 7]]));
    expect(frames.at(-1)).toMatchObject({ merged: 1, total: 7 });
    expect(rows.get("last")).toEqual([7, 7]);
  });
});

describe("the document", () => {
  test("has no markup from names, sources or the title", async () => {
    const attack = `</script><!--<img src=x onerror="alert(1)">`;
    const report = await lastValueFrom(stacksOf([[[attack], 1]]).pipe(collectStacks()));
    const page = await pageOf({ ...report, notes: [attack] }, { title: attack });
    expect(page).not.toMatch(/<img|<!--/);
    expect(page.match(/<\/script>/g)).toHaveLength(2);
    expect([...(await open(report)).rows.keys()]).toEqual([attack]);
  });

  test("allows only its own script and style", async () => {
    const page = await pageOf(samples("a 1"));
    const policy = /Security-Policy" content="(.*?)"/.exec(page)[1].split("; ");
    expect(policy).toContain("default-src 'none'");
    for (const tag of ["script", "style"]) {
      const code = new RegExp(`<${tag}>(.*?)</${tag}>`, "s").exec(page)[1];
      const hash = createHash("sha256").update(code).digest("base64");
      expect(policy).toContain(`${tag}-src 'sha256-${hash}'`);
    }
  });

  test("states caveats, and the licences of what it bundles", async () => {
    const page = await pageOf(samples("a 1", { sampleRate: 0.1, source: "runs/cpu.out" }));
    expect(page).toContain("<h1>cpu.out</h1>");
    expect(page).toContain("Sampled at a rate of 0.1");
    expect(page).toMatch(/d3-flame-graph\s+Apache License/);
    expect(page).toMatch(/d3-selection\s+Copyright/);
  });
});
