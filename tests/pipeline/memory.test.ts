// Sites, peaks and gates, on stored captures.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, writerIn } from "../support/paths.js";

const cwd = join(import.meta.dirname, "fixtures/luau");
const scratch = scratchFolder();
const json = (...args) => profpipeJson(args, { cwd });
const run = (...args) => profpipe(args, { cwd });
const dumps = (kind) => [1, 3].map((n) => `enemies-${kind}-${n}.json.gz`);
const fixture = (importer, name) => join(root, "packages/importers", importer, "fixtures", name);

// These dumps stay as they are for as long as version 1 of their member is read.
describe("Luau", () => {
  // 200 enemies are made between the dumps. A table has 48 bytes, a slot 16 and a hash node 32.
  const MADE = [
    { name: "new", line: 12, bytes: 200 * (48 + 50 * 16) },
    { name: "new", line: 11, bytes: 200 * (48 + 32) },
  ];

  it("names a leak by its upvalue, and joins its objects with their lines by address", () => {
    const [{ path, allocatedAt }] = json("leaks", ...dumps("address")).rows;
    expect(path).toBe("heartbeat.handlers");
    expect(allocatedAt.slice(0, 2)).toEqual(
      MADE.map((site) => ({ ...site, file: "enemies.luau" })),
    );
  });

  it.each([
    ["sampled", "estimated"],
    ["size", "inferred"],
  ])("marks the lines of %s dumps as %s, and does not blame the garbage", (kind, mark) => {
    const [{ allocatedAt }] = json("leaks", ...dumps(kind)).rows;
    expect(allocatedAt[0]).toMatchObject({ line: 12, [mark]: true });
    expect(Math.abs(allocatedAt[0].bytes / MADE[0].bytes - 1)).toBeLessThan(0.05);
  });

  it("knows a table's class by its metatable", () => {
    const [, last] = dumps("size");
    expect(json("why", last, "Enemy").rows).toMatchObject([{ count: 300 }]);
  });

  it("shows where a class was made in `source` and with --sites", () => {
    const args = [dumps("address")[1], "--where", "class=Enemy"];
    const made = json("source", ...args).rows.filter(({ self }) => self > 0);
    expect(made).toMatchObject([{ line: 11, self: 300 * (48 + 32) }]);
    expect(json("top", ...args, "--sites", "-m", "count").rows[0]).toMatchObject({
      name: "new",
      self: 300,
    });
  });

  it("gives allocations a type", () => {
    const args = [
      "enemies-address.proflog.gz",
      "-m",
      "count",
      "--where",
      "type=function",
      "--by",
      "line",
    ];
    expect(json("top", ...args).rows[0]).toMatchObject({ line: 13, self: 300 });
  });

  it.each([
    ['"version":1', '"version":2', "a later profpipe.h wrote this dump"],
    ['"stacks":[[0,1]', '"stacks":[[7,1]', 'the member "profpipe" is damaged'],
  ])("refuses a member with %s changed to %s", (from, to, message) => {
    const text = gunzipSync(readFileSync(join(cwd, dumps("size")[0]))).toString();
    const { status, stderr } = run(
      "retained",
      writerIn(scratch)("changed.json", text.replace(from, to)),
    );
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

it("infers the line of a HashLink leak from the tracker's dump", () => {
  const files = ["captured.before.dump.gz", "captured.after.dump.gz", "--bytecode", "captured.hl"];
  const { rows } = profpipeJson(["leaks", ...files, "--allocations", "captured.second.dump"], {
    cwd: join(cwd, "../hashlink"),
  });
  // Eight frames make 50 sparks of 16 bytes each.
  expect(rows[0].allocatedAt).toMatchObject([
    { name: "$Captured.emit", line: 15, bytes: 8 * 50 * 16, inferred: true },
  ]);
});

describe("leaks --max", () => {
  const [first, last] = dumps("size");

  it("fails above the limit, also where --min or --limit would hide the holder", () => {
    for (const flags of [[], ["--min", "1GiB"], ["--limit", "1", "--json"]])
      expect(run("leaks", first, last, "--max", "100KiB", ...flags).status).toBe(1);
    expect(run("leaks", first, last, "--max", "100KiB").stdout).toContain(
      "FAILED: heartbeat.handlers grew",
    );
  });

  it("passes below it, and has no verdict without it", () => {
    expect(json("leaks", first, last, "--max", "1MiB").passed).toBe(true);
    expect(json("leaks", first, first, "--max", "0").passed).toBe(true);
    expect(json("leaks", first, last)).not.toHaveProperty("passed");
  });

  it("does not pass on a filter that matches nothing, or on a dump that is cut short", () => {
    expect(run("leaks", first, last, "--max", "1KiB", "--focus", "Typo").status).toBe(2);
    const cut = writerIn(scratch)(
      "cut.json",
      gunzipSync(readFileSync(join(cwd, last))).subarray(0, 30_000),
    );
    expect(run("leaks", first, cut, "--max", "1GiB", "--partial").status).toBe(2);
  });

  it("fails on a crash, however little had grown", () => {
    const folder = scratchFolder();
    for (const name of ["0001", "0002-out-of-memory"])
      copyFileSync(fixture("v8", "tiny.heapsnapshot"), join(folder, `${name}.heapsnapshot`));
    const { status, stdout } = run("leaks", folder, "--max", "1GiB");
    expect([status, stdout]).toEqual([1, expect.stringContaining("FAILED: memory ran out")]);
  });

  it("fails on a crash that left one dump, and names what held most", () => {
    const folder = scratchFolder();
    const dump = join(folder, "0001-out-of-memory.heapsnapshot");
    copyFileSync(fixture("v8", "tiny.heapsnapshot"), dump);
    const { status, stdout } = run("leaks", folder, "--max", "1GiB");
    expect(status).toBe(1);
    expect(stdout).toMatch(/Memory ran out\. In its only dump, \S+ holds most/);
  });
});

// These files stay as they are for as long as their versions are read.
describe("memory over time", () => {
  const totals = (...args) => json("timeline", ...args).rows.map(({ total }) => total);

  it("adds up the threads of a Node.js capture", () => {
    const capture = fixture("v8", "v1-memory.cpuprofile");
    expect(totals(capture, "-m", "rss", "--every", "1ms")).toEqual([50_000, 90_000, 60_000]);
    expect(totals(capture, "-m", "heap", "--every", "1ms")).toEqual([4000, 7000, 9500]);
  });

  it("has Julia's readings", () => {
    const report = json("timeline", fixture("julia", "v2-memory.jlprofile"), "-m", "heap");
    expect(report).toMatchObject({ worst: 9_000_064, last: 9_000_064 });
  });

  it("goes by a log's events, and gates on their peak", () => {
    const log = fixture("log", "v2-exact.proflog");
    expect(totals(log, "--every", "4us")).toEqual([1000, 1024, 1024]);
    const statusAt = (max) => run("check", log, "--at", "peak", "--max", max).status;
    expect(["1023", "1024"].map(statusAt)).toEqual([1, 0]);
    expect(json("ledger", log).sections[0].totals.shortLived).toEqual({ count: 1, bytes: 1000 });
  });
});
