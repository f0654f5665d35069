import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";

const folder = scratchFolder();
const snapshots = (mode: string) =>
  [1, 2, 3].map((round) => join(folder, `${mode}-${round}.heapsnapshot`));

function runApp(mode: string) {
  const app = join(import.meta.dirname, "heap-leaky-app.js");
  execFileSync(process.execPath, [app, mode], { cwd: folder });
}

describe("leaks planted in a real Node.js heap", { timeout: 120_000 }, () => {
  let rows: { path: string; bytes: number; through: string; alsoHeldBy: string[] }[];
  beforeAll(() => {
    runApp("leaky");
    rows = profpipeJson(["leaks", ...snapshots("leaky")]).rows;
  }, 120_000);

  test.each([
    ["a Map", /\bapp\.sessions$/, "600 × Session"],
    ["an object with ever-new keys", /\bapp\.byName$/, "600 × Session"],
    ["a module's export", /(^|\.)exported$/, "600 × Session"],
    ["a linked list", /\bapp\.head$/, "600 × Object"],
    ["a chain of closures", /\bapp\.callback\{retry \(/, "600 × retry (heap-leaky-app.js:47)"],
    ["timers", /timerList|#heap/, "600 × Timeout"],
    ["lists within a list", /\bapp\.rooms\[\*\]\.history$/, "600 × Session"],
    ["a list of numbers", /\bapp\.samples$/, ""],
    ["a list whose entries have a second holder", /\bapp\.queue$/, "600 × Session"],
    ["a local of a suspended function", /\bapp\.wake\b/, "600 × Session"],
  ])("%s", (_, path, gained) => {
    expect(rows).toContainEqual(
      expect.objectContaining({ path: expect.stringMatching(path), gained }),
    );
  });

  test("the rows lead to the timer's callback and to the second holder", () => {
    const row = (path: RegExp) => rows.find((each) => path.test(each.path));
    expect(row(/timerList|#heap/)?.through).toContain("{poll (");
    expect(row(/app\.queue$/)?.alsoHeldBy).toEqual([expect.stringMatching(/app\.index\.all$/)]);
  });

  test("--min takes a size, and dumps in the wrong order get a hint", () => {
    const dumps = snapshots("leaky");
    const large = rows.filter(({ bytes }) => bytes >= 100 * 1024);
    expect(large.length).toBeLessThan(rows.length);
    expect(profpipeJson(["leaks", ...dumps, "--min", "100KiB"]).rows).toEqual(large);
    expect(profpipe(["leaks", dumps[2], dumps[0]]).stdout).toContain("oldest first?");
  });

  test("nothing else is blamed, least of all the containers that churn", () => {
    expect(rows.filter(({ path }) => /recent|cache/.test(path))).toEqual([]);
    // The ten above, and the hash table of the second holder.
    expect(rows).toHaveLength(11);
  });
});

test("a program that only churns has no leak", { timeout: 120_000 }, () => {
  runApp("sound");
  const { rows } = profpipeJson(["leaks", ...snapshots("sound").slice(1)]);
  expect(rows).toEqual([]);
});

describe("the command line", () => {
  const heap = join(root, "packages/importers/luau/fixtures/tiny.json");
  const profile = join(root, "packages/importers/luau/fixtures/gc.out");

  test("retained gives every object as JSON, and why takes its ids", () => {
    const { reachable, unreachable, rows } = profpipeJson(["retained", heap]);
    expect([reachable.count, unreachable.count, rows.length]).toEqual([418, 34, 418]);
    const { id, path, retained } = rows.find(({ name }) => name === "buffer");
    for (const args of [[id], ["--id", id], ["buffer"], ["--where", "type=buffer"]]) {
      expect(profpipeJson(["why", heap, ...args]).rows).toMatchObject([{ path, retained }]);
    }
  });

  test("the tree of a heap adds up to the heap", () => {
    const { reachable, unreachable } = profpipeJson(["retained", heap, "--limit", "0"]);
    expect(profpipeJson(["tree", heap]).root.total).toBe(reachable.bytes + unreachable.bytes);
  });

  test.each([
    [["retained", profile], /not a heap dump/],
    [["retained", heap, "--by", "line"], /cannot be grouped by/],
    [["retained", heap, "--metric", "count"], /ranked by bytes/],
    [["why", heap], /--id, --class or --type/],
    [["why", heap, "0x1"], /no object has the id/],
    [["leaks", heap, heap, "--min", "2ms"], /2ms/],
    [["leaks", heap], /two or more heap dumps/],
    [["leaks", profile, profile], /not a heap dump/],
  ])("refuses %j", (args, message) => {
    expect(profpipe(args)).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });
});
