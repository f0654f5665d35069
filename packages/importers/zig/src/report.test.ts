import { readFileSync } from "node:fs";
import { read } from "@profpipe/core";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, it } from "vitest";
import { zig } from "./index.js";

const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");
const SMALL = fixture("small.report.txt");
const EDGES = fixture("edges.report.txt");
const OLD = fixture("layout2019.report.txt");
const LOG = fixture("small.events.jsonl");

async function parse(text, options) {
  const reading = read(new TextEncoder().encode(text), zig(), options);
  const events = await lastValueFrom(reading.pipe(toArray()));
  const calls = events.map(
    ({ action, calls, count, bytes, type }) => `${action} ${calls} ${count} ${bytes} ${type}`,
  );
  const sections = reading.captures.map(({ origin, counters, partial }) => {
    return { name: origin.name, kind: origin.detail, counters: { ...counters }, partial };
  });
  return { calls, sections };
}

const withoutLine = (text, clue) =>
  text
    .split("\n")
    .filter((line) => !line.includes(clue))
    .join("\n");

describe("reports", () => {
  it("gives exact bytes, not the rounded ones", async () => {
    expect((await parse(SMALL)).calls).toEqual([
      "allocate 1 20 1440 ZigValue",
      "allocate 3 114 114 char",
      "free 2 36 36 char",
      "allocate 2 2 48 Buf",
      "free 1 1 24 Buf",
      "allocate 1 4 32 AstNode*",
      "free 1 4 32 AstNode*",
    ]);
  });

  it("keeps empty profiles, and gives the counters to the profile below them", async () => {
    const { sections } = await parse(EDGES.replace("void: interned 0", "void: interned 7"));
    expect(sections).toMatchObject([
      { name: "pass1", kind: "ArenaAllocator" },
      { name: "heap::c_allocator", kind: "CAllocator", counters: { interned_void: 7 } },
    ]);
    expect(sections[0].counters).toEqual({});
  });

  it("reads 2019 reports one by one, each with the counters below it", async () => {
    const { calls, sections } = await parse(`${OLD}\nvoid: interned 3 times\n${OLD}`);
    expect(calls[1]).toBe("allocate undefined 2368 397824 AstNode");
    expect(sections.map(({ counters }) => counters)).toEqual([{ interned_void: 3 }, {}]);
  });

  it("accepts calls that wrapped below zero", async () => {
    const wrapped = SMALL.replace("dealloc{ 1 calls, 4", "dealloc{ 2 calls, 4")
      .replace("remain{ 0 calls", "remain{ 18446744073709551615 calls")
      .replace("dealloc: 4, remain: 3", "dealloc: 5, remain: 2");
    expect((await parse(wrapped)).calls).toContain("free 2 4 32 AstNode*");
  });

  it.each([
    [
      "a lost row",
      withoutLine(SMALL, "  Buf:"),
      /add up to 1586 bytes, but the report says 1.596 KiB/,
    ],
    ["a lost 2019 row", withoutLine(OLD, "ZigFn"), /the rows add up to/],
    ["a lost row too small to show in the bytes", withoutLine(EDGES, "ErrorMsg"), /frees add up/],
    ["a changed count", SMALL.replace("20 objects", "21 objects"), /"ZigValue" add up to 1512/],
    ["changed calls", SMALL.replace("alloc: 7", "alloc: 8"), /add up to 7 allocating/],
    ["a wrapped line", SMALL.replace(", dealloc{ 2", ",\ndealloc{ 2"), /damaged or cut/],
    ["a lost header", withoutLine(SMALL, "MEMORY"), /outside its profile/],
    ["lost totals", withoutLine(SMALL, "Total") + SMALL, /another report begins before the totals/],
    ["a count past 2^53", OLD.replace("5089753", "9".repeat(20)), /too many bytes/],
  ])("refuses %s", async (_, text, reason) => {
    await expect(parse(text)).rejects.toMatchObject({
      code: "malformed",
      reason: expect.stringMatching(reason),
    });
  });
});

describe("event logs", () => {
  const event = (op, profile, more = "") => `{"op":"${op}","profile":${profile}${more}}\n`;
  const init = (profile, name) => event("init", profile, `,"kind":"K","name":"${name}"`);

  it("gives each call in order, and none for a count of 0", async () => {
    const { calls } = await parse(LOG);
    expect(calls).toHaveLength(11);
    expect(calls.slice(2, 4)).toEqual(["free 1 1 24 Buf", "allocate 1 8 8 char"]);
  });

  it("lists profiles in the order of their reports", async () => {
    const log = init(0, "outer") + init(1, "inner") + event("report", 1) + event("report", 0);
    expect((await parse(log)).sections.map(({ name }) => name)).toEqual(["inner", "outer"]);
  });

  it("reads pretty-printed events with sorted keys", async () => {
    const events = LOG.trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const pretty = events.map((each) => JSON.stringify(each, Object.keys(each).sort(), 2));
    expect(await parse(pretty.join("\n"))).toEqual(await parse(LOG));
  });

  it.each([
    [LOG.replace('"count":8', '"count":-8'), /"count" to be a whole number/],
    [LOG.replace('"type":"Buf"', '"type":null'), /"type" to be a string/],
    [LOG.replace('"dealloc"', '"realloc"'), /"op" to be/],
    [LOG.replace('{"op":"dealloc"', 'op":"dealloc"'), /expected an event/],
    [withoutLine(LOG, "init"), /has had no "init"/],
    [init(0, "again") + LOG, /begins twice/],
  ])("refuses a damaged event (%#)", async (text, reason) => {
    await expect(parse(text)).rejects.toMatchObject({
      code: "malformed",
      reason: expect.stringMatching(reason),
    });
  });
});

describe.each([
  ["a report", SMALL],
  ["a 2019 report", OLD.split("\n").slice(-12, -2).join("\n") + "\nTotal bytes used: 1.69 KiB\n"],
  ["an event log", LOG],
])("%s", (_, text) => {
  it.each([
    ["CRLF", text.replaceAll("\n", "\r\n")],
    ["blank lines", text.replaceAll("\n", "\n\n")],
    ["no final newline", text.trimEnd()],
    ["indentation", text.replaceAll("\n", "\n    ")],
    ["timestamps", text.replace(/^/gm, "2025-03-04T10:11:12.1234567Z ")],
    ["console lines", `$ zig build\n{"level":"info"}\n${text}Total time: 3 s\n$ `],
  ])("reads the same with %s", async (_, variant) => {
    expect(await parse(variant)).toEqual(await parse(text));
  });

  it("is truncated wherever it is cut, and can be read in part", async () => {
    const { calls } = await parse(text);
    for (let end = text.length - 2; end > text.indexOf("\n", 1); end -= 7) {
      const cut = text.slice(0, end);
      await expect(parse(cut), cut).rejects.toMatchObject({ code: "truncated" });
      const partial = await parse(cut, { partial: true });
      expect(partial.calls).toEqual(calls.slice(0, partial.calls.length));
      expect(partial.sections[0].partial).toBe(true);
    }
  });
});
