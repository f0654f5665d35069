import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root } from "../support/paths.js";

const fixture = (name) => join(root, "packages/importers/zig/fixtures", name);
const LOG = readFileSync(fixture("small.events.jsonl"), "utf8");

it("gives the same JSON rows for a report and for its events", () => {
  const [report, events] = ["small.report.txt", "small.events.jsonl"].map(
    (name) => profpipeJson(["ledger", fixture(name)]).sections[0],
  );
  expect(events.rows).toEqual(report.rows);
  expect(report.name).toBe("heap::c_allocator");
  expect(report.rows[1]).toMatchObject({
    name: "char",
    allocated: { calls: 3, count: 114, bytes: 114 },
    freed: { calls: 2, count: 36, bytes: 36 },
    remaining: { calls: 1, count: 78, bytes: 78 },
  });
  // 24 + 78 + 20 * 72 + 4 * 8, just before the last free.
  expect([report.peak, events.peak]).toEqual([null, 1574]);
});

it("shows calls only when asked", () => {
  const args = ["ledger", fixture("small.report.txt")];
  expect(profpipe(args).stdout).toMatch(/78 B +78 +114 B +114 +36 B +36 +1 B +char/);
  expect(profpipe([...args, "--calls"]).stdout).toMatch(/78 B +78 +1 +114 B +114 +3 +36 B +36 +2/);
});

it("sorts and limits the rows, but not the totals", () => {
  const args = ["ledger", fixture("small.report.txt"), "--sort", "freed", "--limit", "2"];
  const [{ rows, totals }] = profpipeJson(args).sections;
  expect(rows.map(({ name }) => name)).toEqual(["char", "AstNode*"]);
  expect(totals.freed.bytes).toBe(92);
});

it("picks one section", () => {
  const { sections } = profpipeJson(["ledger", fixture("edges.report.txt"), "--section", "pass1"]);
  expect(sections).toMatchObject([{ name: "pass1", rows: [] }]);
});

it("fails at a bad free, or warns with --lenient", () => {
  const input = LOG.replace(
    '"dealloc","profile":0,"type":"Buf"',
    '"dealloc","profile":0,"type":"Ghost"',
  );
  const stderr = expect.stringContaining('the type "Ghost" in "heap::c_allocator" is freed but');
  expect(profpipe(["ledger", "-"], { input })).toEqual({ status: 2, stdout: "", stderr });
  expect(profpipe(["ledger", "-", "--lenient"], { input })).toMatchObject({ status: 0, stderr });

  const aborted = input.slice(0, input.indexOf("\n", input.indexOf("Ghost")) + 1);
  expect(profpipe(["ledger", "-"], { input: aborted })).toMatchObject({ status: 2, stderr });
});

it("lists leaks by line", () => {
  const [{ rows }] = profpipeJson(["ledger", fixture("shop.leaks.txt"), "--own"]).sections;
  expect(rows.map(({ name, line, remaining }) => [name, line, remaining.count])).toEqual([
    ["copyName", 7, 5],
    ["chain", 16, 3],
    // Zig places listOrders in array_list.zig, whose code is inlined there.
    ["main", 34, 1],
  ]);
});

const proflog = (...lines: string[]) =>
  ["profpipe-log 1 exact", ...lines, `end ${lines.length + 2}\n`].join("\n");

it("lists a profpipe log by line, with the peak of all its threads", () => {
  const path = join(root, "packages/importers/log/fixtures/v1-exact.proflog");
  const [{ rows, peak }] = profpipeJson(["ledger", path]).sections;
  expect(rows.map((row) => [row.name, row.line, row.remaining.bytes, row.freed.bytes])).toEqual([
    ["append", 1231, 256, 64],
    ["load", 12, 30, 1000],
  ]);
  expect(peak).toBe(1000 + 256);
});

it("puts the lines that leave nothing in the order of what they allocated", () => {
  const frames = ['f 0 1 0 "a" "x.c"', 'f 0 2 0 "b" "x.c"', "n 0 1", "n 0 2"];
  const input = proflog(...frames, "a 1 0 8 1", "a 2 0 9 1", "d 1 0 8 1", "d 2 0 9 1");
  const [{ rows }] = profpipeJson(["ledger", "-"], { input }).sections;
  expect(rows.map(({ name }) => name)).toEqual(["b", "a"]);
});

it("counts the bytes of a block that shrinks", () => {
  const input = proflog("a 0 0 100 1", "d 0 0 60 0");
  const [{ totals }] = profpipeJson(["ledger", "-"], { input }).sections;
  expect(totals.remaining).toMatchObject({ bytes: 40, count: 1 });
});

it("takes a whole profpipe log without allocations for 0", () => {
  const statusOf = (input: string) => profpipe(["check", "-", "--max", "0"], { input }).status;
  expect([proflog(), "profpipe-log 1 sampled 512\nend 2\n"].map(statusOf)).toEqual([0, 2]);
});
