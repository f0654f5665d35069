import { closeSync, existsSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { defaultLimits } from "@profpipe/core";
import { beforeAll, describe, expect, it } from "vitest";
import { HEAP_SHAPES } from "../../tools/bench/inputs/shapes.js";
import { profpipe } from "../support/cli.js";
import { loadFixtures } from "../support/fixtures.js";
import { outcomeOf } from "../support/outcome.js";
import { root, scratchFolder } from "../support/paths.js";

const fixtures = await loadFixtures();
const fixture = (wanted: string) => fixtures.find(({ name }) => name === wanted).bytes;

const nested = (depth: number) =>
  `{"note":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)},${fixture("app.cpuprofile").subarray(1)}`;
const deep = (depth: number) => `${"f;".repeat(depth - 1)}f 1\n`;

/** For each limit, an input that needs it to be just so much. */
const NEEDS = {
  tokenBytes: [`a;${"b".repeat(996)} 1\n`, 1000],
  nesting: [nested(50), 50],
  stackDepth: [deep(50), 50],
  declaredCount: [
    fixture("tiny.heapsnapshot"),
    JSON.parse(`${fixture("tiny.heapsnapshot")}`).snapshot.edge_count,
  ],
  unzippedBytes: [gzipSync("a;b 1\n".repeat(1000)), 6000],
};

describe.each(Object.keys(defaultLimits))("the limit %s", (name) => {
  const [input, needed] = NEEDS[name];

  it("can be set in code", async () => {
    const limited = (value: number) => outcomeOf(input, { limits: { [name]: value } });
    await expect(limited(needed - 1)).rejects.toMatchObject({ code: "limit" });
    expect(await limited(needed)).toEqual(await outcomeOf(input));
  });

  it("can be set on the command line, as its refusal says", () => {
    const limited = (value: number) =>
      profpipe(["top", "-", "--raise", `${name}=${value}`], { input });
    const { status, stderr } = limited(needed - 1);
    expect([status, limited(needed).status]).toEqual([2, 0]);
    expect(stderr).toContain(`--raise ${name}=N`);
  });

  it("is in the manual with its default", () => {
    const row = new RegExp(`^\\| \`${name}\` .*\\| ([\\d,]+) (MiB|GiB)?`, "m");
    const [, figure, unit] = row.exec(readFileSync(join(root, "docs/reference/input.md"), "utf8"));
    const factor = { MiB: 2 ** 20, GiB: 2 ** 30 }[unit] ?? 1;
    expect(Number(figure.replaceAll(",", "")) * factor).toBe(defaultLimits[name]);
  });
});

it.each([
  ["nesting", nested],
  ["stackDepth", deep],
])("%s can be raised above its default", async (name, make) => {
  const needed = defaultLimits[name] + 1;
  await expect(outcomeOf(make(needed))).rejects.toMatchObject({ code: "limit" });
  expect((await outcomeOf(make(needed), { limits: { [name]: needed } })).rows).not.toEqual([]);
});

const STACKLESS = /^(julia-mem|zig-report|zig-events|.*-heap|v8-heapsnapshot)$/;

it.each(
  fixtures.filter(
    ({ format, name }) => !STACKLESS.test(format) && !/^(stripped|cachegrind)/.test(name),
  ),
)("$name heeds the limit on stack depth", async ({ bytes }) => {
  const outcome = outcomeOf(bytes, { limits: { stackDepth: 1 } });
  await expect(outcome).rejects.toMatchObject({ code: "limit", position: {} });
});

it("more distinct stacks than memory holds are refused before Node.js aborts", () => {
  const input = Array.from({ length: 300_000 }, (_, i) => `m;a${i};b${i};c${i} 1\n`).join("");
  const env = { ...process.env, NODE_OPTIONS: "--max-old-space-size=128" };
  const { status, stderr } = profpipe(["top", "-"], { input, env });
  expect([status, stderr]).toEqual([2, expect.stringContaining("--max-old-space-size=")]);
});

describe("running out of memory is our message", () => {
  const cwd = scratchFolder();
  const lines = (count: number, lineOf: (i: number) => string) =>
    Array.from({ length: count }, (_, i) => lineOf(i));
  beforeAll(() => {
    const callers = lines(60, (i) => `fn${i}`).join(";");
    writeFileSync(
      join(cwd, "shared"),
      lines(10_000, (i) => `${callers};a${i % 100};b${i % 101} 1\n`).join(""),
    );
    writeFileSync(join(cwd, "small"), "main 1\n");
    const nodes = lines(
      200_000,
      (i) =>
        `{"id":${i + 1},${i ? '"parent":1,' : ""}"callFrame":{"functionName":"f${i}"},"hitCount":1}`,
    );
    writeFileSync(join(cwd, "cpu"), `{"nodes":[${nodes.join()}],"startTime":0,"endTime":9}`);
    writeFileSync(join(cwd, "heap"), [...HEAP_SHAPES.wide(300_000, 0)].join(""));
  });

  // The input of each report is read within the limit, as the command beside it shows.
  it.each([
    ["top cpu"],
    ["tree shared --inverted --json", "tree shared --inverted --max-depth 3"],
    ["diff small shared --inverted --json", "diff small shared"],
    ["retained heap --json", "retained heap"],
  ])("in %s", (line, lighter = undefined) => {
    const options = { cwd, env: { ...process.env, NODE_OPTIONS: "--max-old-space-size=64" } };
    const { status, stderr } = profpipe(line.split(" "), options);
    expect([status, stderr]).toEqual([2, expect.stringContaining("--max-old-space-size=128")]);
    if (lighter) expect(profpipe(lighter.split(" "), options).status).toBe(0);
  });
});

it.runIf(existsSync("/dev/full"))(
  "a full disk is an error, for a file and for standard output",
  () => {
    const input = "a;b 1\n";
    const full = openSync("/dev/full", "w");
    const outcomes = [
      profpipe(["convert", "-", "--to", "pprof", "-o", "/dev/full"], { input }),
      profpipe(["top", "-"], { input, stdio: ["pipe", full, "pipe"] }),
      profpipe(["formats"], { stdio: ["pipe", full, "pipe"] }),
    ];
    closeSync(full);
    for (const outcome of outcomes) {
      expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining("disk is full") });
    }
  },
);
