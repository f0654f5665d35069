// Holds the figures of real Zig programs to what an allocator beneath the log counted.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const cwd = scratchFolder();
const json = (...args) => profpipeJson(args, { cwd });
const check = (...args) => profpipe(["check", ...args], { cwd }).status;
const ownRows = (...args) =>
  json("top", ...args, "--own")
    .rows.filter(({ self }) => self !== 0)
    .map(({ name, self }) => [name, self]);

let truth: Record<"live" | "peak" | "total" | "n", number>;

beforeAll(() => {
  cpSync(join(root, "tests/interop/fixtures/zig"), cwd, { recursive: true });
  const [path] = /\/.*profpipe\.zig$/m.exec(profpipe(["formats", "zig"]).stdout);
  copyFileSync(path, join(cwd, "profpipe.zig"));
  const [counted] = ["arena", "grow"].map((name) => {
    execFileSync(tool("zig"), ["build-exe", `${name}.zig`], { cwd });
    return spawnSync(join(cwd, name), { cwd, encoding: "utf8" }).stderr;
  });
  truth = Object.fromEntries([...counted.matchAll(/(\w+)=(\d+)/g)].map(([, k, v]) => [k, +v]));
}, 300_000);

test("a resize counts only its growth", () => {
  expect(json("top", "app.proflog", "--metric", "bytes").total).toBe(truth.total);
  expect(json("top", "app.proflog", "--metric", "count").total).toBe(truth.n);
  expect(ownRows("app.proflog", "--metric", "bytes")[0]).toEqual(["churn", 2000 * 32 * 1024]);
});

test("the default report and the ledger have what remains, and the peak", () => {
  expect(json("top", "app.proflog").total).toBe(truth.live);
  expect(json("ledger", "app.proflog").sections).toMatchObject([
    { peak: truth.peak, totals: { remaining: { bytes: truth.live } } },
  ]);
});

test.each([
  ["live", []],
  ["total", ["--metric", "bytes"]],
])("a budget on %s bytes holds to the byte", (figure, flags) => {
  const statuses = [0, 1].map((less) =>
    check("app.proflog", ...flags, "--max", `${truth[figure] - less}`),
  );
  expect(statuses).toEqual([0, 1]);
});

test("a program that leaks more has grown, where it leaks", () => {
  expect(json("diff", "grow.proflog", "app.proflog", "--own").rows[0].name).toBe("worker");
  expect(check("app.proflog", "--baseline", "grow.proflog")).toBe(1);
});

test("each part of a block belongs to whoever asked for it, and shrinking frees the last", () => {
  expect(ownRows("grow.proflog", "--metric", "bytes")).toEqual([
    ["create", 2000],
    ["growSome", 400],
    ["growMore", 60],
  ]);
  expect(ownRows("grow.proflog")).toEqual([
    ["create", 1000],
    ["growSome", 150],
  ]);
  expect(ownRows("grow.proflog", "--metric", "live_count")).toEqual([["create", 1]]);
});
