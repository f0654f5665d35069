import { createHash } from "node:crypto";
import { collectStacks, metrics } from "@profpipe/core";
import { diff } from "@profpipe/reducer-diff";
import { emit, samples } from "@profpipe/testing";
import fc from "fast-check";
import { lastValueFrom } from "rxjs";
import { describe, expect, test } from "vitest";
import { Inputs } from "./app/worker/inputs.js";
import { offlinePage } from "./index.js";

const stacksIn = (source) =>
  source.kind ? source : lastValueFrom(source.pipe(collectStacks({ keepTimes: Infinity })));
const pageOf = async (source, options?) =>
  (await offlinePage(await stacksIn(source), options)).join("");

/** The page's data, behind the worker's queries. */
async function open(source) {
  const page = await pageOf(source);
  const content = JSON.parse(/<script id="content".*?>(.*?)<\/script>/s.exec(page)[1]);
  const inputs = new Inputs(content, () => {});
  const sources = content.groups.map(({ files }) => files.map(({ name }) => name));
  const ask = (query) => inputs.ask({ sources, query });
  async function top(query = {}) {
    const { report, notes } = await ask({ report: "top", by: ["function"], ...query });
    const rows = new Map(report.rows.map(({ name, self, total }) => [name, [self, total]]));
    return { ...report, rows, notes };
  }
  return { bytes: Buffer.byteLength(page), content, ask, top };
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

describe("figures", () => {
  test("has every metric, line and label, and begins with the report's metric", async () => {
    const events = samples("a:1 5 1 thread=x\na:2 0 2 thread=y", {
      metrics: [metrics.bytes, metrics.count],
    });
    const { top, ask } = await open(
      await lastValueFrom(events.pipe(collectStacks({ metric: "count" }))),
    );
    expect(await top()).toMatchObject({ metric: "count", total: 3 });
    expect((await top({ metric: "bytes" })).total).toBe(5);
    expect((await top({ where: ["thread=y"] })).total).toBe(2);
    expect((await ask({ report: "top", by: ["line"] })).report.rows).toMatchObject([
      { line: 2, self: 2 },
      { line: 1, self: 1 },
    ]);
  });

  test("keeps the times of samples", async () => {
    const timed = emit((out) => {
      const capture = out.begin({ metrics: [metrics.samples], ordered: true });
      const stack = out.stack([out.frame({ func: { name: "a" } })]);
      for (const i of [1, 2, 4, 8]) capture.sample({ stack, values: [i], timestamp: i * 1e6 });
    });
    expect((await (await open(timed)).top({ from: "2ms", until: "8ms" })).total).toBe(6);
  });

  test("a diff keeps what is gone, and its sampling error", async () => {
    const [before, after] = ["a;gone 300\na;same 100", "a;new 500\na;same 100"].map((text) =>
      samples(text, { metrics: [metrics.count], sampleRate: 0.5 }),
    );
    const { ask } = await open(await lastValueFrom(after.pipe(diff(before))));
    const { rows } = (await ask({ report: "diff" })).report;
    expect(rows.map(({ name, delta }) => `${name} ${delta}`)).toEqual([
      "new 500",
      "gone -300",
      "a 0",
    ]);
    expect(rows[0].samplingError).toBeCloseTo(1.96 * Math.sqrt(500 * 0.5), 1);
  });

  test("the table agrees with a plain count", async () => {
    const stack = fc.array(fc.constantFrom(..."abcd"), { minLength: 1, maxLength: 6 });
    const profile = fc.array(fc.tuple(stack, fc.integer({ min: 1, max: 99 })));
    const agrees = fc.asyncProperty(profile, async (stacks) => {
      const { rows } = await (await open(stacksOf(stacks))).top();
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
        yield [
          [`module ${i % 400}`, `a function with a name that is rather long, ${i}`, "leaf"],
          1 + (i % 7),
        ];
      }
    }
    const total = [...stacks()].reduce((sum, [, weight]) => sum + weight, 0);
    const { bytes, top, ask } = await open(stacksOf(stacks()));
    const { rows, omitted, notes } = await top();
    expect(bytes).toBeLessThan(5e6);
    expect((await ask({ report: "tree" })).report.total).toBe(total);
    expect(rows.get("leaf")).toEqual([total, total]);
    expect(rows.size + omitted).toBe(100_401);
    expect(notes.join()).toContain("too small for every call");
  });

  test("stay under 5 MB when the names are huge", async () => {
    const stacks = Array.from({ length: 1000 }, (_, i) => [[`${i}${"<é".repeat(1500)}`], 1]);
    const { bytes, top } = await open(stacksOf(stacks));
    expect(bytes).toBeLessThan(5e6);
    expect((await top()).total).toBe(1000);
  });
});

describe("the document", () => {
  test("has no markup from names, sources or the title", async () => {
    const attack = `</script><!--<img src=x onerror="alert(1)">`;
    const report = await lastValueFrom(stacksOf([[[attack], 1]]).pipe(collectStacks()));
    const page = await pageOf({ ...report, notes: [attack] }, { title: attack });
    expect(page).not.toMatch(/<img|<!--/);
    expect(page.match(/<\/script>/g)).toHaveLength(3);
    expect([...(await (await open(report)).top()).rows.keys()]).toEqual([attack]);
  });

  test("allows only its own script and style", async () => {
    const page = await pageOf(samples("a 1"));
    const policy = /Security-Policy" content="(.*?)"/.exec(page)[1].split("; ");
    expect(policy).toContain("default-src 'none'");
    expect(policy).toContain("connect-src 'none'");
    for (const tag of ["script", "style"]) {
      const code = new RegExp(`<${tag}>(.*?)</${tag}>`, "s").exec(page)[1];
      const hash = createHash("sha256").update(code).digest("base64");
      expect(policy).toContain(`${tag}-src 'sha256-${hash}'`);
    }
  });

  test("states caveats, and no folder of its maker's", async () => {
    const events = samples("a 1", { sampleRate: 0.1, source: "/home/ann/runs/cpu.out" });
    const { content, top } = await open(events);
    expect(content.groups[0].paths).toEqual(["cpu.out"]);
    expect(JSON.stringify(content)).not.toContain("/home/ann");
    expect((await top()).notes.join()).toContain("Sampled at a rate of 0.1");
  });

  test("has the licences of what it bundles", async () => {
    const page = (await pageOf(samples("a 1"))).replaceAll("\\n", "\n");
    for (const library of ["preact", "uplot", "comlink", "rxjs"]) {
      expect(new RegExp(`^${library}\\s+(The MIT|Apache|Copyright)`, "m").test(page), library).toBe(
        true,
      );
    }
  });
});
