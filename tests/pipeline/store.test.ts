import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, writerIn } from "../support/paths.js";
import {
  captureOf,
  started,
  storeAt,
  storeSuite,
  sumsAt,
  withFault,
} from "../support/store-suite.js";

const folder = scratchFolder();
let stores = 0;
const newStore = () => `store:${join(folder, `store${++stores}`)}`;
const filesOf = (address: string) =>
  readdirSync(address.slice(6), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
const file = writerIn(folder);
const fixture = (path: string) => join(root, "packages", path);
const one = file("one.folded", "main;parse 3\nmain;render 5\n");

/** A store with a segment for each of three captures. */
async function threeSegments() {
  const address = newStore();
  for (const weight of [1, 10, 100])
    await storeAt(address).add([captureOf(`main;f${weight} ${weight}\n`)]);
  return { address, sums: { "main;f1": 1, "main;f10": 10, "main;f100": 100 } };
}

describe("a store in a folder", () => {
  storeSuite(newStore);

  it("keeps exact totals, and no litter, when the disk is full", async () => {
    const { address, sums } = await threeSegments();
    const before = filesOf(address);
    for (const args of [
      ["add", address, one],
      ["compact", address],
    ]) {
      for (const at of [1, 4, 7, 8]) {
        const { status, stderr } = withFault(["store", ...args], at, "ENOSPC");
        expect([status, stderr]).toEqual([2, expect.stringContaining("the disk is full")]);
      }
    }
    const limited = [
      "-c",
      'ulimit -f 0; exec "$@"',
      "-",
      process.execPath,
      bin,
      "store",
      "add",
      address,
      one,
    ];
    expect(spawnSync("bash", limited, { encoding: "utf8" }).stderr).toMatch(
      /Added 0 captures[^]*cannot write/,
    );
    expect([await sumsAt(address), filesOf(address)]).toEqual([sums, before]);
  });

  it("keeps exact totals wherever a compaction is killed, and later sweeps up", async () => {
    const { address: original, sums } = await threeSegments();
    // It takes 8 steps to write the merged segment, 3 to mark the old ones, and 12 to remove them.
    for (const at of [1, 6, 8, 9, 10, 13, 22]) {
      const address = newStore();
      cpSync(original.slice(6), address.slice(6), { recursive: true });
      expect(withFault(["store", "compact", address], at).status).toBe(null);
      expect(await sumsAt(address)).toEqual(sums);
      for (const path of filesOf(address)) utimesSync(path, 0, 0);
      await storeAt(address).compact();
      expect([await sumsAt(address), filesOf(address).length]).toEqual([sums, 5]);
    }
  });

  it("leaves the files of a writer who is still at work", async () => {
    const { address } = await threeSegments();
    withFault(["store", "add", address, one, "--time", "2026-03-01"], 7);
    await storeAt(address).prune(new Date("2027-01-01"));
    expect(filesOf(address)).toHaveLength(1 + 4);
  });

  it("follows captures that are merged under a reader, and says if they were pruned", async () => {
    const { address } = await threeSegments();
    const store = storeAt(address);
    const listed = await store.backend.captures({});
    expect(await store.compact()).toEqual({ removed: 3, written: 1 });
    const { samples } = await store.backend.read([listed], new Map());
    expect(samples[0][0].values.sort()).toEqual([1, 10, 100]);
    await store.prune(new Date("2027-01-01"));
    await expect(store.backend.read([listed], new Map())).rejects.toThrow(
      "pruned while they were read",
    );
  });

  it("gives a reader exact totals beside writers and two compactions", async () => {
    const address = newStore();
    const store = storeAt(address);
    for (let i = 1; i <= 40; i++)
      await store.add([captureOf(`main;f${i % 7} ${i}\n`, { old: "yes" })]);
    let isDone = false;
    const rounds = async (args: (round: number) => string[]) => {
      for (let round = 0; round < 3; round++) await started(["store", ...args(round)]);
    };
    const others = Promise.all([
      rounds(() => ["compact", address]),
      rounds(() => ["compact", address]),
      rounds((round) => ["add", address, one, "--time", "2026-03-01", "--label", `round=${round}`]),
    ]).finally(() => (isDone = true));
    const totalOf = async (selection) =>
      Object.values(await sumsAt(address, selection)).reduce((a, b) => a + b);
    while (!isDone) expect(await totalOf({ labels: { old: "yes" } })).toBe(820);
    await others;
    expect(await totalOf({})).toBe(820 + 3 * 8);
  });

  it("names a file that is damaged or missing, and gives no smaller sum", async () => {
    for (const [table, harm] of [
      ["samples", truncateSync],
      ["stacks", rmSync],
      ["captures", truncateSync],
    ]) {
      const { address } = await threeSegments();
      const path = filesOf(address).find((each) => each.includes(`/${table}/`));
      harm(path);
      await expect(sumsAt(address)).rejects.toThrow(path);
    }
  });

  it.each([1, 2])("opens the frozen store of version %i, and refuses a newer one", (version) => {
    const frozen = fixture(`sources/store/fixtures/v${version}`);
    const totalOf = (query: string, ...flags: string[]) =>
      profpipeJson(["top", `store:${frozen}?${query}`, ...flags]);
    expect(totalOf("kind=folded").rows).toMatchObject([
      { name: "parse", self: 43.25 },
      { name: "render", self: 5 },
      { name: "main", total: 48.25 },
    ]);
    const sources = {
      zig: "zig/fixtures/edges.report.txt",
      julia: "julia/fixtures/v1-allocs.jlprofile",
      heap: "luau/fixtures/tiny.json",
    };
    for (const [kind, path] of Object.entries(sources)) {
      const [stored, original] = [`store:${frozen}?kind=${kind}`, fixture(`importers/${path}`)].map(
        (input) =>
          profpipe(["tree", input, "--min", "0", "--show-strings"]).stdout.split("\n").slice(1),
      );
      expect([stored, stored.length > 5]).toEqual([original, true]);
    }

    const address = newStore();
    cpSync(frozen, address.slice(6), { recursive: true });
    writeFileSync(join(address.slice(6), "profpipe-store.json"), '{"storeVersion":3}');
    for (const args of [
      ["top", address],
      ["store", "add", address, one],
      ["store", "compact", address],
    ]) {
      expect(profpipe(args).stderr).toMatch(/layout version 3[^]*Upgrade/);
    }
  });
});

describe("store add", () => {
  it("goes on past a bad file, and says what was kept", async () => {
    const address = newStore();
    const bad = file(
      "bad.json",
      readFileSync(fixture("importers/luau/fixtures/tiny.json")).subarray(0, 900),
    );
    const { status, stderr } = profpipe(["store", "add", address, bad, one]);
    expect(status).toBe(2);
    expect(stderr).toMatch(/bad\.json.*--partial[^]*Added 1 capture[^]*Not added: .*bad\.json/);
    expect(await sumsAt(address)).toEqual({ "main;parse": 3, "main;render": 5 });
  });

  it("keeps the marks of a partial capture, which then passes no check", () => {
    const address = newStore();
    const whole = readFileSync(fixture("importers/log/fixtures/v1-cpu.proflog"));
    profpipe([
      "store",
      "add",
      address,
      file("cut.proflog", whole.subarray(0, whole.length - 30)),
      "--partial",
    ]);
    profpipe(["store", "add", address, fixture("importers/log/fixtures/v1-cpu.proflog")]);
    expect(profpipe(["top", address]).stdout.match(/Partial: .*/g)).toEqual([
      expect.stringContaining("cut.proflog"),
    ]);
    expect(profpipe(["check", address, "--max", "1e18"]).status).toBe(2);
  });

  it.each([
    [["add", folder, one], "has other files"],
    [["add", one, one], "not a folder"],
    [["add", newStore(), one, "--label", "since=1"], 'cannot be called "since"'],
    [["add", newStore(), one, "--label", "release"], "NAME=VALUE"],
    [["add", newStore(), one, "--time", "2026-02-30"], "takes a time"],
    [["add", "s3://bucket/builds", one], "A store is a folder"],
    [["add", "store:clickhouse://127.0.0.1:1/db", one], "A store is a folder"],
    [["prune", `${newStore()}?service=api`, "--older-than", "1d"], "without a query"],
    [["prune", newStore(), "--older-than", "3m"], "takes a time"],
    [["list", newStore()], "there is no store here"],
    [["list", newStore(), "--label", "a=b"], "list takes no --label"],
  ])("refuses %j", (args, message) => {
    expect(profpipe(["store", ...args])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

describe("a query in place of files", () => {
  const address = newStore();
  const sides = ["before", "after"].map((side, grown) => {
    mkdirSync(join(folder, side));
    for (const run of [1, 2, 3, 4])
      file(`${side}/${run}.folded`, `main;a ${100 + run + 50 * grown}\nmain;b ${90 - 2 * run}\n`);
    profpipe(["store", "add", address, join(folder, side), "--label", `side=${side}`]);
    return { files: join(folder, side), stored: `${address}?side=${side}` };
  });

  it.each([
    "diff BEFORE AFTER",
    "diff --runs BEFORE AFTER",
    "check AFTER --runs --baseline BEFORE --max-growth 5% --warn-only",
    "top AFTER --by source",
    "callers AFTER main",
  ])("gives what they do in %s", (line) => {
    const [files, stored] = ["files", "stored"].map((way) => {
      const inputs = { BEFORE: sides[0][way], AFTER: sides[1][way] };
      return profpipeJson(line.split(" ").map((word) => inputs[word] ?? word)).rows;
    });
    expect([stored, stored.length > 0]).toEqual([files, true]);
  });

  it("stands for itself after --own, and is what its folder stands for", () => {
    expect(profpipeJson(["top", "--own", sides[0].stored]).total).toBe(750);
    expect(profpipeJson(["top", address.slice(6)]).total).toBe(1700);
  });

  it("counts only the captures that --where picks, and keeps namesakes of two addresses apart", async () => {
    const other = newStore();
    await storeAt(other).add(
      [1, 2, 3, 4].map((n) => captureOf(`a ${n}\n`, { n: `${n}`, os: n % 2 ? "linux" : "mac" })),
    );
    const rowsOf = (...args: string[]) =>
      profpipeJson(["trend", ...args]).rows.map(({ total, captures }) => [total, captures]);
    expect(rowsOf(other, "--where", "os=linux")).toEqual([[4, 2]]);
    expect(rowsOf(other, "--where", "n=2..", "--where", "os=mac", "--by", "n")).toEqual([
      [2, 1],
      [4, 1],
    ]);
    expect(rowsOf(`${other}?os=linux`, `${other}?os=mac`)).toEqual([[10, 4]]);
  });

  it("warns of a baseline that is a sum of captures", () => {
    expect(profpipe(["check", one, "--baseline", sides[0].stored]).stderr).toContain(
      "4 captures are added up",
    );
  });

  it("keeps frees, calls and sizes for a ledger, and a heap's owners for a diff", () => {
    const other = newStore();
    const [report, heap] = ["zig/fixtures/edges.report.txt", "luau/fixtures/tiny.json"].map(
      (path) => fixture(`importers/${path}`),
    );
    profpipe(["store", "add", other, report, "--label", "kind=zig"]);
    profpipe(["store", "add", other, heap, "--label", "kind=heap"]);
    const rowsOf = (input: string) =>
      profpipeJson(["ledger", input]).sections.map(({ name, rows }) => [name, rows]);
    expect(rowsOf(`${other}?kind=zig`)).toEqual(rowsOf(report));
    expect(profpipeJson(["diff", heap, `${other}?kind=heap`]).rows).toEqual([]);
    expect(profpipeJson(["trend", `${other}?kind=heap`, "--by", "type"])).toMatchObject({
      steps: [],
      outliers: [],
      notes: [expect.stringContaining("parts of the same captures")],
    });
    expect(profpipe(["retained", `${other}?kind=heap`]).stderr).toContain("needs the dump itself");
  });

  it("gives a trend by label and by time, in JSON and in text", async () => {
    const other = newStore();
    await storeAt(other).add(
      Array.from({ length: 24 }, (_, i) =>
        captureOf(
          `main;a ${1000 + (i % 5)}\n${i >= 12 ? "main;new 300\n" : ""}`,
          { release: `1.${8 + Math.floor(i / 6)}`, run: `${i}` },
          `2026-03-${10 + (i >> 1)}T20:00-05:00`,
        ),
      ),
    );
    const focused = profpipeJson(["trend", other, "--by", "release", "--focus", "new"]);
    expect(focused.rows.map(({ name, total, captures }) => [name, total, captures])).toEqual([
      ["1.8", 0, 6],
      ["1.9", 0, 6],
      ["1.10", 1800, 6],
      ["1.11", 1800, 6],
    ]);
    expect(profpipe(["trend", other]).stdout).toMatch(
      /Step at 2026-03-17: 1,002 to 1,302[^]*\+300 {2}new/,
    );
    const weeks = profpipeJson(["trend", other, "--every", "1w"]).rows;
    expect(weeks).toMatchObject([
      { name: "2026-03-09", captures: 10 },
      { name: "2026-03-16", captures: 14 },
    ]);
  });
});
