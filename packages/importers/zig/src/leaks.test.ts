import { readFileSync } from "node:fs";
import { framesOf, read } from "@profpipe/core";
import { stackText } from "@profpipe/testing";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { zig } from "./index.js";

const fixture = (name) =>
  readFileSync(new URL(`../fixtures/${name}.leaks.txt`, import.meta.url), "utf8");
const SHOP = fixture("shop");

async function parse(text, options) {
  const warnings = [];
  const onWarning = ({ code }) => warnings.push(code);
  const reading = read(new TextEncoder().encode(text), zig(), { ...options, onWarning });
  const events = await lastValueFrom(reading.pipe(toArray()));
  const shown = ({ stack }) => framesOf(stack).filter(({ internal }) => !internal);
  const leaks = events.map(
    (leak) =>
      `${leak.count} ${shown(leak)
        .map(({ func }) => func.name)
        .join(";")}`,
  );
  return { events, leaks, warnings, origin: reading.captures[0].origin };
}

// The fixtures are the output of the programs in fixtures/programs, whose leaks can be counted by eye.
const SHOP_LEAKS = [
  "5 main;loadCustomers;copyName",
  "1 main;chain",
  "1 main;chain;chain",
  "1 main;chain;chain;chain",
  "1 main;listOrders;resize;ensureTotalCapacity;ensureTotalCapacityPrecise",
];

describe("Zig 0.15", () => {
  it("groups leaks by stack, and claims no sizes", async () => {
    const { leaks, events, origin, warnings } = await parse(SHOP);
    expect(leaks).toEqual(SHOP_LEAKS);
    expect(origin.metrics.map(({ name }) => name)).toEqual(["count"]);
    expect(warnings).toEqual([]);
    expect(framesOf(events[0].stack).slice(-2)).toMatchObject([
      { func: { name: "copyName", file: "/home/user/shop/shop.zig" }, line: 7, column: 26 },
      { func: { name: "dupe" }, internal: true, displayPath: "std/mem/Allocator.zig" },
    ]);
  });

  it.each(["zig-test", "zig-build-test"])("reads the output of %s", async (name) => {
    const { leaks } = await parse(fixture(name));
    expect(leaks).toEqual(["2 test.add (twice) in a row", "1 test.total: empty cart"]);
  });

  it("counts the leaks of a stripped program, and says why they have no stack", async () => {
    expect(await parse(fixture("stripped"))).toMatchObject({
      leaks: ["9 "],
      warnings: ["no-stacks"],
    });
  });

  it.each([
    ["colours", fixture("color")],
    ["CRLF", SHOP.replaceAll("\n", "\r\n")],
    ["more blank lines", SHOP.replaceAll("\n", "\n\n")],
    ["no blank lines", SHOP.replaceAll("\n\n", "\n")],
    ["no final newline", SHOP.trimEnd()],
    ["no indentation", SHOP.replace(/^ +/gm, "")],
    ["more indentation", SHOP.replace(/^/gm, "       ")],
    ["no source lines", SHOP.replace(/^ .*\n/gm, "")],
    ["no carets", SHOP.replace(/^ *\^\n/gm, "")],
    ["timestamps", SHOP.replace(/^/gm, "2025-03-04T10:11:12.1234567Z ")],
    ["a prompt below", `${SHOP}$ `],
    ["a path below", `${SHOP}/home/user/shop/zig-out/bin/shop\n`],
  ])("reads the same with %s", async (_, text) => {
    expect(await parse(text)).toMatchObject({ leaks: SHOP_LEAKS, warnings: [] });
  });

  it.each([SHOP, SHOP.replace(/^ .*\n/gm, "")])(
    "leaves out the trace of a panic (%#)",
    async (text) => {
      const panic = "thread 7 panic: leaked\n/a.zig:1:1: 0x10 in check (a.zig)\n    x\n    ^\n";
      expect((await parse(text + panic)).leaks).toEqual(SHOP_LEAKS);
    },
  );

  it("does not pass a cut inside a leak in silence", async () => {
    const start = SHOP.lastIndexOf("error(gpa)");
    for (let end = start + 1; end < SHOP.lastIndexOf("in main"); end += 3) {
      const outcome = await parse(SHOP.slice(0, end)).then(
        ({ warnings }) => warnings[0],
        ({ code }) => code,
      );
      expect(["truncated", "maybe-cut"], SHOP.slice(start, end)).toContain(outcome);
    }
  });

  it("gives the whole leaks of a cut report as a partial result", async () => {
    const cut = SHOP.slice(0, SHOP.lastIndexOf("in resize"));
    expect((await parse(cut, { partial: true })).leaks).toEqual(SHOP_LEAKS.slice(0, -1));
  });

  it("refuses frames that a terminal has wrapped", async () => {
    const wrapped = SHOP.replace("in copyName", "in copy\nName");
    await expect(parse(wrapped)).rejects.toMatchObject({ code: "malformed" });
  });
});

describe("other releases", () => {
  const MAIN = "/src/main.zig:4:9: 0x20 in main (main)\n";

  it.each([
    "error(gpa): Memory leak detected: ",
    "[gpa] (err): Memory leak detected: ",
    "error(DebugAllocator): memory address 0x7f0000 leaked: ",
    "error: error(gpa): memory address 0x7f0000 leaked: ",
  ])("reads the heading %s", async (heading) => {
    expect((await parse(`${heading}\n${MAIN}\n`)).leaks).toEqual(["1 main"]);
  });

  it("reads the sizes that SafeAllocator gives", async () => {
    const leak = (size) =>
      `error(SafeAllocator): leaked [addr: 7f00a0, len: ${size} (0x0) align: 1] allocated at: \n${MAIN}\n`;
    const { events, origin } = await parse(leak(100) + leak(28));
    expect(events).toMatchObject([{ count: 2, bytes: 128 }]);
    expect(origin.defaultMetric).toBe("bytes");
  });

  it("reads Windows paths and unknown frames, and warns of stacks cut at the depth limit", async () => {
    const { events, warnings } = await parse(
      [
        "error(gpa): memory address 0x1e0000 leaked:",
        String.raw`C:\zig (x86)\lib\std\fmt.zig:40:42: 0x7ff6 in allocPrint__anon_41 (app.exe.obj)`,
        "???:?:?: 0x7ffa in ??? (KERNEL32.DLL)",
        "(additional stack frames may have been skipped...)",
      ].join("\n"),
    );
    expect(stackText(events[0].stack)).toBe(";allocPrint");
    expect(framesOf(events[0].stack)).toMatchObject([
      { func: { file: "KERNEL32.DLL" }, line: 0 },
      { func: { file: String.raw`C:\zig (x86)\lib\std\fmt.zig` }, displayPath: "std/fmt.zig" },
    ]);
    expect(warnings).toEqual(["depth-limit"]);
  });
});
