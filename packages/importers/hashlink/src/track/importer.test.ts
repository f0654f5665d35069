import { framesOf, read, valueOf } from "@profpipe/core";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { hashlink, hashlinkTrack } from "../index.js";

async function load(text, { importers = hashlink(), ...options } = {}) {
  const reading = read(new TextEncoder().encode(text), importers, options);
  const events = await lastValueFrom(reading.pipe(toArray()));
  const [{ origin, warnings }] = reading.captures;
  const rows = events.map((event) => [
    ...origin.metrics.flatMap(({ name }) =>
      valueOf(event, name) ? [name, valueOf(event, name)] : [],
    ),
    ...[event.type ?? event.labels.type, event.labels.field].filter((text) => text !== undefined),
    framesOf(event.stack).map(({ func, line }) => `${func.name}|${func.file}|${line}`),
  ]);
  return { rows, metric: origin.defaultMetric, codes: warnings.map(({ code }) => code) };
}

const frames = (...texts) => texts.map((text) => `\t\t\t\t${text}\n`).join("");
const main = frames("$Main.main(C:/A (x86)/Main.hx:3)", ".init(?:1)");
const stack = [".init|?|1", "$Main.main|C:/A (x86)/Main.hx|3"];
const dump =
  "3 total allocs (72 bytes)\n2 total casts\n" +
  `alloc        3 (bool (i32)) (72 bytes)\n${main}cast         2 dynamic\n${main}`;
const rows = [
  ["bytes", 72, "count", 3, "(bool (i32))", stack],
  ["cast", 2, "dynamic", stack],
];

test.each([
  ["as written", dump, []],
  ["with CRLF and blank lines", dump.replaceAll("\n", "\r\n\r\n"), []],
  ["with spaces for tabs", dump.replaceAll("\t", "  "), []],
  ["with its indentation lost", dump.replaceAll("\t", ""), []],
  ["indented as a whole", dump.replace(/^(?=.)/gm, "    "), []],
  ["without a final newline", dump.trimEnd(), []],
  ["between console lines", `$ hl game.hl\n3 levels\n${dump}  bye\n0 errors`, ["skipped-text"]],
])("reads a dump %s", async (_, text, codes) => {
  expect(await load(text)).toEqual({ rows, metric: "bytes", codes });
});

test.each([
  ["with a header", "3 total allocs (72 bytes)\n3 #Vec (72 bytes)\n\tf(A.hx:1)\n"],
  ["without a header", "3 #Vec (72 bytes)\n\tf(A.hx:1)\n"],
  [
    "with wide keywords",
    "3 total allocs (72 bytes)\nalloc       3 #Vec (72 bytes)\n\t\t\tf(A.hx:1)\n",
  ],
])("reads the older layout %s", async (_, text) => {
  expect((await load(text)).rows).toEqual([["bytes", 72, "count", 3, "#Vec", ["f|A.hx|1"]]]);
});

test.each([
  ["dynfield", "game.Enemy.hp", "game.Enemy", "hp"],
  ["dynfield", "dynobj.ui.scale", "dynobj", "ui.scale"],
  ["dynfield", "dynobj.tick()", "dynobj", "tick()"],
  ["dynfield", "dynobj.", "dynobj", ""],
  ["dynfield", "virtual<a:game.Vec,b:<...>>.x>.y", "virtual<a:game.Vec,b:<...>>", "x>.y"],
  ["dyncall", "game.Enemy.hurt()", "game.Enemy", "hurt"],
])("%s %s is split into type and field", async (kind, text, type, field) => {
  expect(await load(`${kind} 123456 ${text}\n${main}`)).toEqual({
    rows: [[kind, 123456, type, field, stack]],
    metric: kind,
    codes: [],
  });
});

test("the entry point is one function, whichever file it initialises", async () => {
  const { rows } = await load(`cast 1 i32\n${frames(".init(Config.hx:7)")}`);
  expect(rows[0].at(-1)).toEqual([".init|?|7"]);
});

test("Nothing is an empty capture", async () => {
  expect(await load("Nothing\n")).toEqual({ rows: [], metric: "bytes", codes: ["empty"] });
});

test("a negative byte count gets 2^32 added, and still agrees with its header", async () => {
  const { rows, codes } = await load(
    `1 total allocs (-8 bytes)\nalloc 1 bytes (-8 bytes)\n${main}`,
  );
  expect([rows[0][1], codes]).toEqual([2 ** 32 - 8, ["wrapped-bytes"]]);
});

test("stacks that stop short of the entry point at the greatest depth get a warning", async () => {
  const deep = `cast 1 i32\n${frames("f(A.hx:1)", "f(A.hx:2)", "f(A.hx:2)")}`;
  expect((await load(`${deep}cast 1 i32\n${main}`)).codes).toEqual(["depth-limit"]);
});

describe("faults", () => {
  test("no cut goes unnoticed", async () => {
    const whole = `${dump}cast 1 i32\n${frames("g(A.hx:1)")}${main}`.replace("2 total", "3 total");
    const text = whole.replace("dynamic\n", `dynamic\n${frames("h(A.hx:1)")}`);
    for (let length = 1; length < text.trimEnd().length; length++) {
      const outcome = await load(text.slice(0, length), { importers: hashlinkTrack() }).then(
        ({ codes }) => codes.join(),
        ({ code }) => code,
      );
      expect(outcome, text.slice(0, length)).toMatch(/truncated|malformed/);
    }
  });

  test.each([
    ["the last row is missing", dump.slice(0, dump.indexOf("cast  ")), 1],
    ["the last frame is cut", dump.slice(0, -4), 2],
    ["the bytes do not add up", dump.replace("72", "73"), 2],
  ])("it is truncated when %s, and a partial result has the rest", async (_, text, count) => {
    await expect(load(text)).rejects.toMatchObject({ code: "truncated" });
    const partial = await load(text, { partial: true });
    expect([partial.rows.length, partial.codes[0]]).toEqual([count, "partial"]);
  });

  test.each([
    ["a second dump", dump + dump, 9],
    ["expected a row", dump.replace("cast  ", "oops\ncast  "), 6],
    ["before the first row", main + dump, 1],
    ["32 bits", `alloc 1 bytes (-9999999999 bytes)\n${main}`, 1],
  ])("says: %s", async (reason, text, line) => {
    await expect(load(text)).rejects.toMatchObject({
      code: "malformed",
      reason: expect.stringContaining(reason),
      position: { line },
    });
  });
});

test.each([
  [10, "Profpipe.track(64)"],
  [64, "Profpipe.track(128)"],
  [200, "Profpipe.track(256)"],
  [256, "HashLink cannot keep more"],
])("advises a depth that the VM can hold for stacks cut at %i", async (depth, advice) => {
  const cut = `cast 1 i32\n${frames(...Array(depth).fill("$Main.dig(Main.hx:9)"))}cast 1 i32\n${main}`;
  const reading = read(new TextEncoder().encode(cut), hashlink());
  await lastValueFrom(reading);
  expect(reading.captures[0].warnings[0].message).toContain(advice);
});
