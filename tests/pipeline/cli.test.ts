import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  copyFileSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it, vi } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { bytesOf, root, scratchFolder, writerIn } from "../support/paths.js";

const folder = scratchFolder();
const capture = (name: string) => join(root, "examples/captures", name);

const file = writerIn(folder);

const PROFILE = "30 app.luau,parse,5;app.luau,main,1\n10 app.luau,main,1\n";
const profile = file("profile.out", PROFILE);

function expectRefusal(args: string[], ...words: (string | RegExp)[]) {
  const { status, stdout, stderr } = profpipe(args, { cwd: folder });
  expect([status, stdout]).toEqual([2, ""]);
  for (const word of words) expect(stderr).toMatch(word);
  expect(stderr).not.toMatch(/^\s+at /m);
}

describe("reports", () => {
  it("top gives exact JSON, the same from a gzipped standard input", () => {
    const rows = [
      { name: "parse", file: "app.luau", line: 5, self: 30_000, total: 30_000 },
      { name: "main", file: "app.luau", line: 1, self: 10_000, total: 40_000 },
    ];
    const expected = { schema: 1, metric: "time", unit: "nanoseconds", total: 40_000, rows };
    expect(profpipeJson(["top", profile])).toMatchObject(expected);
    expect(profpipeJson(["top", "-"], { input: gzipSync(PROFILE) })).toMatchObject(expected);
  });

  it("tree and info give their JSON", () => {
    expect(profpipeJson(["tree", profile]).root.children).toMatchObject([
      { name: "main", self: 10_000, total: 40_000, children: [{ name: "parse", total: 30_000 }] },
    ]);
    expect(profpipeJson(["info", profile])).toMatchObject({
      format: "luau-cpu",
      metrics: [{ name: "time", unit: "nanoseconds", total: 40_000 }],
    });
  });

  it("a bare file name gets the summary for its kind", () => {
    expect(profpipe([capture("heap-after.json.gz")]).stdout).toMatch(
      /By category[^]*Game\.Heartbeat\.connections/,
    );
    expect(profpipe([capture("game.track.dump")]).stdout).toMatch(/game\.Vec\.add[^]*By type/);
  });

  it("a summary lists neither sleeping threads nor mere callers, except for a program", () => {
    const sample = (func: string, sleeping: boolean) => ({
      sleeping,
      stacktrace: [func, "main"].map((name) => ({ func: name, file: "a.jl", line: 1 })),
    });
    const samples = [sample("poptask", true), sample("poptask", true), sample("work", false)];
    const path = file("threads.json", JSON.stringify({ delay: 0.001, samples }));
    const { stdout } = profpipe([path]);
    expect(stdout).toMatch(/samples: 3\n[^]*Sleeping threads \(2\)[^]*1 +100\.0% +work/);
    expect(stdout).not.toMatch(/poptask|main/);
    expect(profpipe([path, "--where", "state=sleeping"]).stdout).toContain("poptask");
    expect(profpipeJson([path]).rows.map(({ name }) => name)).toEqual(["poptask", "work", "main"]);
  });

  it("a CPU summary adds the user's lines when a library's function takes most", () => {
    const inLibrary = file("library.out", "30 [C],sort,;app.luau,main,1\n10 app.luau,main,1\n");
    expect(profpipe([inLibrary]).stdout).toMatch(/your own code[^]*100\.0% +main +app\.luau:1/);
    expect(profpipe([profile]).stdout).not.toContain("your own code");
  });

  it("--min takes an amount with its unit, a bare number or a share", () => {
    const names = (min: string) =>
      profpipeJson(["top", profile, "--min", min]).rows.map(({ name }) => name);
    for (const min of ["30us", "0.03ms", "30000", "75%"])
      expect(names(min)).toEqual(["parse", "main"]);
    for (const min of ["31us", "30001", "76%"]) expect(names(min)).toEqual(["main"]);
    expectRefusal(["top", profile, "--min", "2KiB"], /2KiB does not suit the metric "time"/);
  });

  it("merges a thousand files with few of them open, and tells them apart by source", () => {
    const files = Array.from({ length: 1000 }, (_, i) => file(`rank-${i}.out`, PROFILE));
    const command = [
      "-c",
      'ulimit -n 64 && exec "$@"',
      "sh",
      process.execPath,
      bin,
      "top",
      ...files,
    ];
    const { stdout } = spawnSync("sh", [...command, "--by", "source", "--json"], {
      maxBuffer: 2 ** 28,
    });
    const { total, rows } = JSON.parse(String(stdout));
    expect([total, rows.length, rows[0].self]).toEqual([40_000_000, 1000, 40_000]);
  });

  it("takes the word after --own for a file if it is one, and otherwise for a pattern", () => {
    expect(profpipeJson(["top", "--own", profile]).total).toBe(40_000);
    expect(profpipeJson(["top", "--own", profile, file("second.out", PROFILE)]).total).toBe(80_000);
    expect(profpipeJson(["top", "--own", "^main$", profile]).rows).toMatchObject([
      { name: "main", self: 40_000 },
    ]);
  });

  it("warns on standard error of a pattern or a label that matches nothing", () => {
    const { status, stderr } = profpipe(["top", profile, "--hide", "nothing", "--by", "thraed"]);
    expect(status).toBe(0);
    expect(stderr).toContain("nothing");
    expect(stderr).toContain("thraed");
  });

  it.each([
    "summary",
    "info",
    "top",
    "tree",
    "convert",
    "ledger",
    "retained",
    "why",
    "leaks",
    "diff",
    "check",
    "record",
    "formats",
    "new-plugin",
  ])("%s has help with examples", (command) =>
    expect(profpipe([command, "--help"]).stdout).toMatch(/Examples:\n {2}#/),
  );
});

describe("refusals", () => {
  const heap = bytesOf(capture("heap-before.json.gz"));

  it("of an unknown, empty, truncated or corrupt file name it and the place", () => {
    expectRefusal(["top", file("notes", "Dear diary,\n")], "notes, byte 0", "unknown format");
    expectRefusal(["top", file("void", "")], "void", "empty", "switched on");
    expectRefusal(["top", file("cut", heap.subarray(0, 50_000))], /cut, .*byte 50000/, "--partial");
    expectRefusal(
      ["top", file("bad", heap.toString().replace('"size":', '"size":x'))],
      /bad, .*byte \d+/,
    );
  });

  it("give way to --partial, whose result is marked", () => {
    const cut = file("cut", heap.subarray(0, 50_000));
    expect(profpipe(["top", cut, "--partial"]).stdout).toContain("Partial");
    expect(profpipeJson(["top", cut, "--partial"]).captures).toMatchObject([{ partial: true }]);
  });

  it("of wrong usage say what would do", () => {
    expectRefusal(["tpo", profile], "Did you mean top");
    expectRefusal(["top", profile, "--metric", "bytes"], "Choose from: time");
    expectRefusal(["top", profile, "--limit", "many"], "whole number");
    expectRefusal(["top", profile, "-o", "x.pb.gz"], "profpipe convert");
    expectRefusal(["convert", profile, "-o", "x.what"], ".speedscope.json");
    expectRefusal(["top", profile, capture("game.track.dump")], "profile.out", "game.track.dump");
  });

  it("past a limit say how to raise it", () => {
    expectRefusal(["top", profile, "--raise", "stackDepth=1"], /line \d/, "--raise stackDepth=");
  });
});

describe("output files", () => {
  it("stay as they were when the input is bad", () => {
    const output = file("kept.pb.gz", "old");
    expectRefusal(["convert", file("junk", "?"), "-o", output], "unknown format");
    expect(readFileSync(output, "utf8")).toBe("old");
  });

  it("are never an input, even a redirected one", () => {
    const both = join(folder, "both.folded");
    copyFileSync(profile, both);
    expectRefusal(["convert", both, "-o", "./both.folded"], "is an input");
    const input = openSync(both, "r");
    expect(profpipe(["convert", "-", "-o", both], { stdio: [input, "pipe", "pipe"] }).status).toBe(
      2,
    );
    closeSync(input);
    expect(readFileSync(both, "utf8")).toBe(PROFILE);
  });

  it("stay as they were, with nothing beside them, after Ctrl-C in the middle of writing", async () => {
    const place = join(folder, "interrupted");
    mkdirSync(place);
    writeFileSync(join(place, "out"), "old");
    const plugin = file(
      "endless.mjs",
      `export default { apiVersion: 1, name: "endless", accepts: ["stacks"],
      async *export() { for (;;) yield await new Promise((done) => setTimeout(done, 5, new Uint8Array(1))); } };`,
    );
    const child = spawn(
      process.execPath,
      [bin, "convert", profile, "--plugin", plugin, "--to", "endless", "-o", "out"],
      { cwd: place },
    );
    await vi
      .waitFor(() => expect(readdirSync(place)).toHaveLength(2), { timeout: 60_000 })
      .finally(() => child.kill("SIGINT"));
    expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
    expect([readdirSync(place), readFileSync(join(place, "out"), "utf8")]).toEqual([
      ["out"],
      "old",
    ]);
  });

  it("may be a pipe whose reader leaves early", () => {
    const wide = file(
      "wide.out",
      Array.from({ length: 20_000 }, (_, i) => `1 a.luau,f${i},1\n`).join(""),
    );
    const command = [
      "-c",
      'set -o pipefail; "$@" | head -n 1',
      "bash",
      process.execPath,
      bin,
      "top",
      wide,
      "-n",
      "all",
    ];
    const { status, stderr } = spawnSync("bash", command, { encoding: "utf8" });
    expect([status, stderr]).toEqual([0, ""]);
  });
});

describe("--plugin", () => {
  const importer = (
    fields = "",
  ) => `({ apiVersion: 1, name: "answer", detect: ({ text }) => text === "?",
    options: { timesOver: { type: "number", description: "a factor", value: 1 } },
    async read(input, out, options) {
      out.begin({ metrics: [{ name: "n", unit: "count" }] }).sample({ values: [42 * options.number("timesOver")] });
    }, ${fields} })`;
  const question = file("question", "?");

  it("loads a package of the user's project, with its options, and only when named", () => {
    mkdirSync(join(folder, "node_modules/profpipe-answer"), { recursive: true });
    file(
      "node_modules/profpipe-answer/package.json",
      '{"type":"module","exports":{"import":"./main.js"}}',
    );
    file("node_modules/profpipe-answer/main.js", `export default () => ${importer()};`);
    const args = ["top", question, "--plugin", "profpipe-answer", "--times-over", "2"];
    expect(profpipeJson(args, { cwd: folder }).total).toBe(84);
    expectRefusal(["top", question], "unknown format");
  });

  it.each([
    ["version", `export default ${importer("apiVersion: 2")}`, "API version 2"],
    ["shape", `export default ${importer("read: 1")}`, 'no "read" function'],
    ["clash", `export default ${importer('name: "pprof"')}`, "taken by profpipe"],
    [
      "flag",
      `export default ${importer('options: { focus: { type: "flag" } }')}`,
      "clashes with the flag --focus",
    ],
    ["nothing", "export const x = 1", "default export"],
    ["throws", "throw new Error('oops')", "oops"],
  ])("names a plugin with a fault: %s", (name, source, reason) => {
    file(`${name}.mjs`, source);
    expectRefusal(["top", question, "--plugin", `./${name}.mjs`], `plugin ./${name}.mjs`, reason);
  });

  it("lets a named importer take a file that one of ours would", () => {
    const plugin = file("greedy.mjs", `export default ${importer("detect: () => true")}`);
    expect(profpipeJson(["info", profile, "--plugin", plugin]).format).toBe("answer");
  });

  it("blames the importer whose detect() throws, and none of ours", () => {
    const plugin = file("rash.mjs", `export default ${importer("detect: () => null.text")}`);
    expectRefusal(
      ["info", profile, "--plugin", plugin],
      'the importer "answer" failed in detect()',
    );
  });

  it("names a plugin that is not there", () => {
    expectRefusal(["formats", "--plugin", "absent"], "plugin absent", "no such package");
  });
});
