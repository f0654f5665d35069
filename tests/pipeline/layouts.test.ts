import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";

const REPORT = join(root, "packages/importers/zig/fixtures/small.report.txt");
const CPU = "750000 ./a.luau,step,3;./a.luau,,1\n250000 GC,GC,;./a.luau,step,3;./a.luau,,1\n";

const allocation = (type, size, task, ...names) => {
  const stacktrace = names.map((func) => ({ func, file: "a.jl", line: 2 }));
  return { type, size, task, stacktrace };
};
const ALLOCATIONS = JSON.stringify({
  allocs: [
    allocation("String", 30, "0x1", "join", "main"),
    allocation("Box\x1b[2J", 16, "0x2", "wrap\x1b[2J", "main"),
    allocation("String", 10, "0x1", "join", "main"),
  ],
});

const scratch = scratchFolder();
const run = (line, input) => profpipe([...line.split(" "), "-"], { input });

it.each(["ledger", "top", "convert"])("%s --style zig prints a report back", (command) => {
  expect(profpipe([command, REPORT, "--style", "zig"]).stdout).toBe(readFileSync(REPORT, "utf8"));
});

it("summarises a Luau profile", () => {
  expect(run("top --style luau", CPU).stdout).toMatch(
    /\(total runtime 1\.000 seconds, 2 stacks\)\nGC: 0\.250 seconds \(25\.00%\)\n$/,
  );
});

it("writes a HashLink dump of any allocations, which reads back", () => {
  const dump = join(scratch, "alloc.dump");
  profpipe(["convert", "-", "--style", "hashlink", "-o", dump], { input: ALLOCATIONS });
  const { total, rows } = profpipeJson(["top", dump, "--metric", "bytes"]);
  expect(total).toBe(56);
  expect(rows[0]).toMatchObject({ name: "join", file: "a.jl", self: 40, count: 2 });
});

it("groups Julia's allocations by task, the latest first", () => {
  expect(
    run("tree --style julia --by task --max-depth 0", ALLOCATIONS).stdout.split("\n").slice(2),
  ).toEqual([
    "Task 0x1 Total snapshots: 2. Total bytes: 40",
    "  ╎40 a.jl:2  main",
    "",
    "Task 0x2 Total snapshots: 1. Total bytes: 16",
    "  ╎16 a.jl:2  main",
    "",
    "",
  ]);
});

it.each([
  "top --style heapstat",
  "top --style hashlink",
  "top --style zig",
  "top --style julia",
  "tree --style julia",
])("%s spells out control characters", (line) => {
  const { stdout } = run(line, ALLOCATIONS);
  expect(stdout).toContain(String.raw`\x1b[2J`);
  expect(stdout).not.toContain("\x1b");
});

it.each([
  ["top --style heapstat", CPU, "needs the bytes and number of objects"],
  ["top --style hashlink", CPU, "needs the bytes and number of allocations"],
  ["top --style zig", CPU, "needs allocations"],
  ["top --style luau", ALLOCATIONS, "needs time"],
  ["tree --style julia", readFileSync(REPORT), "needs call stacks"],
  ["top --style julia --limit 3", ALLOCATIONS, "--limit does not apply"],
  ["top --style hashlink --sort name", ALLOCATIONS, "cannot sort by name"],
  ["top --style julia --json", ALLOCATIONS, "cannot be used with"],
])("%s is refused where it does not fit (%#)", (line, input, reason) => {
  expect(run(line, input)).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(reason),
  });
});
