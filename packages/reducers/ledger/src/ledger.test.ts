import { metrics } from "@profpipe/core";
import { emit, parseStack, samples } from "@profpipe/testing";
import fc from "fast-check";
import { concat, EMPTY, lastValueFrom } from "rxjs";
import { describe, expect, it } from "vitest";
import { ledger } from "./index.js";

const WITH_FREES = [metrics.liveBytes, metrics.liveCount, metrics.bytes, metrics.count];

/** `+2*24 Buf` allocates two of a fixed size in one call, and `-1=100 Str` frees one of 100 bytes. */
function calls(text, { source, ...origin } = {}) {
  return emit((out) => {
    const capture = out.begin({ metrics: WITH_FREES, ordered: true, ...origin });
    for (const call of text.split(", ")) {
      const [, sign, count, fixed, size, type, thread] = /^(.)(.+)([*=])(\S+) (\S+) ?(.*)/.exec(
        call,
      );
      capture.allocation({
        action: sign === "+" ? "allocate" : "free",
        type,
        count: Number(count),
        bytes: fixed === "*" ? count * size : Number(size),
        bytesEach: fixed === "*" ? Number(size) : undefined,
        calls: 1,
        labels: out.labels({ thread: thread || undefined }),
      });
    }
  }, source);
}

const sectionsOf = async (events, options) =>
  (await lastValueFrom(events.pipe(ledger(options)))).sections;
const tableOf = async (events, options) => (await sectionsOf(events, options))[0];

describe("figures", () => {
  it("adds up each type, the most remaining bytes first", async () => {
    const { rows, totals, peak } = await tableOf(
      calls("+10*24 Buf, +1=100 Str, +1=300 Str, -4*24 Buf, -1=100 Str"),
    );
    expect(rows).toEqual([
      {
        name: "Str",
        bytesEach: null,
        allocated: { calls: 2, count: 2, bytes: 400 },
        freed: { calls: 1, count: 1, bytes: 100 },
        remaining: { calls: 1, count: 1, bytes: 300 },
      },
      {
        name: "Buf",
        bytesEach: 24,
        allocated: { calls: 1, count: 10, bytes: 240 },
        freed: { calls: 1, count: 4, bytes: 96 },
        remaining: { calls: 0, count: 6, bytes: 144 },
      },
    ]);
    expect(totals.remaining).toEqual({ calls: 1, count: 7, bytes: 444 });
    expect(peak).toBe(640);
  });

  it.each([
    ["out of order", calls("+1*8 A, -1*8 A", { ordered: false })],
    ["on two threads", calls("+1*8 A one, -1*8 A two")],
    ["of two inputs", concat(calls("+1*8 A", { source: "a" }), calls("+1*8 A", { source: "b" }))],
    ["without frees", calls("+1*8 A", { metrics: [metrics.bytes, metrics.count] })],
  ])("gives no peak for events %s", async (_, events) => {
    expect((await tableOf(events)).peak).toBeNull();
  });

  it("never adds separate sections together", async () => {
    const section = (name, text) => calls(text, { name, separate: true });
    const sections = await sectionsOf(
      concat(section("arena", "+1*8 A"), section("heap", "+2*8 A")),
    );
    expect(sections.map(({ name, totals }) => [name, totals.remaining.bytes])).toEqual([
      ["arena", 8],
      ["heap", 16],
    ]);
  });

  it("lets a type have another size in another input", async () => {
    const events = concat(calls("+1*8 A", { source: "old" }), calls("+1*16 A", { source: "new" }));
    expect((await tableOf(events)).rows).toMatchObject([
      { bytesEach: null, allocated: { bytes: 24 } },
    ]);
  });

  it("lists untyped objects by line, and shows only what the source knows", async () => {
    const leaks = emit((out) => {
      const capture = out.begin({ metrics: [metrics.count] });
      capture.allocation({ stack: parseStack(out, "main;load@a.zig:3"), count: 2, bytes: 0 });
      capture.allocation({ stack: parseStack(out, "main;load@a.zig:9"), count: 5, bytes: 0 });
    });
    const { rows, columns } = await tableOf(leaks);
    expect(rows).toMatchObject([
      { name: "load", line: 9, remaining: { count: 5, calls: null } },
      { name: "load", line: 3, remaining: { count: 2, calls: null } },
    ]);
    expect(columns.map(({ key }) => key)).toEqual(["allocated.count", "name"]);
  });

  it("shows no objects for a source that does not count them", async () => {
    const { columns } = await tableOf(calls("+1=64 A", { metrics: [metrics.bytes] }));
    expect(columns.map(({ key }) => key)).toEqual(["allocated.bytes", "allocated.calls", "name"]);
  });

  it("groups by labels", async () => {
    const { rows } = await tableOf(calls("+1*8 A one, +3*8 A two, +1*4 B one"), { by: "thread" });
    expect(rows.map(({ name, remaining }) => [name, remaining.bytes])).toEqual([
      ["two", 24],
      ["one", 12],
    ]);
  });

  it("takes any name for a name", async () => {
    expect((await tableOf(calls("+1*8 __proto__"))).rows[0].name).toBe("__proto__");
  });

  it("gives an empty ledger for no events, and refuses samples", async () => {
    expect(await tableOf(EMPTY)).toMatchObject({ rows: [], totals: { remaining: { bytes: 0 } } });
    await expect(tableOf(samples("main 1"))).rejects.toMatchObject({ code: "usage" });
  });

  it("agrees with a list of live blocks", async () => {
    const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(3), fc.integer({ min: 1, max: 50 })), {
      minLength: 1,
    });
    const agrees = fc.asyncProperty(steps, async (moves) => {
      const [live, log] = [[], []];
      const liveBytes = () => live.reduce((sum, { count, size }) => sum + count * size, 0);
      let highest = 0;
      for (const [frees, type, n] of moves) {
        const isFree = frees && live.length > 0;
        const block = isFree ? live.splice(n % live.length, 1)[0] : { count: n, size: 8 << type };
        if (!isFree) live.push(block);
        log.push(`${isFree ? "-" : "+"}${block.count}*${block.size} T${block.size}`);
        highest = Math.max(highest, liveBytes());
      }
      const { rows, totals, peak } = await tableOf(calls(log.join(", ")));
      expect(totals.remaining).toMatchObject({ calls: live.length, bytes: liveBytes() });
      expect(rows.reduce((sum, row) => sum + row.remaining.bytes, 0)).toBe(liveBytes());
      expect(peak).toBe(highest);
    });
    await fc.assert(agrees, { seed: 3 });
  });
});

describe("faults", () => {
  const FAULTS = [
    ["unknown-type", "+1*8 A, -1*24 Buf", "is freed but was never allocated"],
    ["size-mismatch", "+1*24 Buf, -1*16 Buf", "has 24 bytes each, but is freed with 16"],
    ["size-mismatch", "+2*24 Buf, -1=16 Buf", "has 24 bytes each, but is freed with 16"],
    ["size-mismatch", "+1*24 Buf, +1*32 Buf", "has 24 bytes each, but is allocated with 32"],
    [
      "over-free",
      "+2*24 Buf, -3*24 Buf, +9*24 Buf",
      "has more freed than is live: 3 objects freed, 2 allocated",
    ],
    [
      "over-free",
      "+2=50 Buf, -1=60 Buf",
      "has more freed than is live: 60 bytes freed, 50 allocated",
    ],
    ["over-free", "+5000000000*1 Buf, -5000000001*1 Buf", "has more freed than is live"],
  ];

  it.each(FAULTS)("%s: %s is an error", async (_, text, story) => {
    await expect(tableOf(calls(text))).rejects.toMatchObject({
      code: "inconsistent",
      reason: expect.stringContaining(`the type "Buf" ${story}`),
    });
  });

  it.each(FAULTS)("%s: %s is one warning when lenient", async (code, text) => {
    const warnings = [];
    const onWarning = (warning) => warnings.push(warning);
    const { notes } = await tableOf(calls(`${text}, ${text}`), { lenient: true, onWarning });
    expect(warnings).toMatchObject([{ code, message: expect.stringContaining('"Buf"') }]);
    expect(notes).toEqual([expect.stringContaining('"Buf"')]);
  });

  it("checks only the sums of events that are out of order", async () => {
    const unordered = (text) => tableOf(calls(text, { ordered: false }));
    expect((await unordered("-1*8 A, +3*8 A")).totals.remaining.bytes).toBe(16);
    await expect(unordered("-4*8 A, +3*8 A")).rejects.toMatchObject({ code: "inconsistent" });
  });

  it.each([
    ["sizes that vary", "+1=10 Str, +1=30 Str, -1=30 Str, -1=10 Str"],
    ["a size that stops being fixed", "+1*10 Str, +1=30 Str, -1=30 Str, -1*10 Str"],
    ["many frees of one call's objects", "+2*8 A, -1*8 A, -1*8 A"],
    ["the rounding of scaled events", "+0.3*8 A, -0.1*8 A, -0.2*8 A"],
  ])("accepts %s", async (_, text) => {
    expect((await tableOf(calls(text))).totals.remaining.bytes).toBeCloseTo(0);
  });
});
