// Secrets are planted wherever a program's data can reach a capture, and every output is searched.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { createPreset } from "@profpipe/preset";
import { beforeAll, describe, expect, test } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, writerIn } from "../support/paths.js";
import { containing, everyOutput } from "./heap-outputs.js";

const folder = join(scratchFolder(), "my PRIVATE_FOLDER");
mkdirSync(folder);
const save = writerIn(folder);
const at = (name: string) => join(folder, name);
const secretsIn = (text: string) => [...new Set(text.match(/SECRET_[A-Z]+/g))].sort();

const SPIN = "function spin() { const end = Date.now() + 60; while (Date.now() < end); }; spin()";
const SCRIPTS = `
  const { Worker } = require("node:worker_threads");
  const spin = ${JSON.stringify(SPIN)};
  const dataUrl = (secret) => "data:text/javascript," + encodeURIComponent("'" + secret + "';" + spin);
  (async () => {
    await import(dataUrl("SECRET_BODY"));
    await import(dataUrl("SECRET_TWIN"));
    await import("./module.mjs?token=SECRET_IMPORT");
    for (const query of ["SECRET_QUERY", "SECRET_OTHER"]) {
      const filename = "https://ada:SECRET_PASSWORD@cdn.example.com/app.js?token=" + query;
      require("node:vm").runInThisContext(spin, { filename });
    }
    new Worker(new URL(dataUrl("SECRET_WORKER")));
    new Worker("'SECRET_EVAL';" + spin, { eval: true });
    const args = ["-e", "'SECRET_CODE';" + spin, "postgres://admin:SECRET_ARGUMENT@db"];
    require("node:child_process").execFileSync(process.execPath, args);
  })();`;

const HEAPS = `
  const secret = (name) => ["SECRET", name].join("_");
  const big = () => new Array(20000).fill(1.5);
  const vault = (globalThis.vault = { byToken: {}, byMail: {}, bySymbol: {}, lazy: {}, calls: [], sha256: {} });
  const source = "export const keep = (value) => () => value; //";
  const { keep } = await import("data:text/javascript," + source + secret("BODY"));
  const filename = "https://ada:" + secret("PASSWORD") + "@host/index.js?key=" + secret("QUERY");
  const hold = (await import("node:vm")).runInThisContext("(value) => () => value", { filename });
  for (const round of [1, 2]) {
    const value = big();
    vault.byToken["sk_live_" + secret("TOKEN") + round] = big();
    vault.bySymbol[Symbol(secret("SYMBOL") + round)] = big();
    Object.defineProperty(vault.lazy, secret("GETTER") + "/" + round, { get: () => value });
    vault.calls.push({ [Symbol.toStringTag]: secret("TAG") + "@example.com", value: big() });
    vault.calls.push(keep(big()), hold(big()));
    if (round === 2) vault.byMail[secret("MAIL") + "@example.com"] = vault.sha256.entries = big();
    (await import("node:v8")).writeHeapSnapshot(round + ".heapsnapshot");
  }`;

/** A profile as V8 writes it, since ours are redacted as they are recorded. */
function plainProfile() {
  const flags = ["--cpu-prof", "--cpu-prof-dir=plain", "--cpu-prof-name=main.cpuprofile"];
  const program = SCRIPTS.replace(/^ *new Worker.*$/gm, "");
  execFileSync(process.execPath, [...flags, save("plain.cjs", program)], { cwd: folder });
  return at("plain/main.cpuprofile");
}

/** Other profilers put URLs into names, labels and the names of sections. */
function foreignProfiles() {
  const url = "https://ada:SECRET_PASSWORD@host/a.js?token=SECRET_QUERY";
  const event = { ph: "X", pid: 1, tid: 1, ts: 0, dur: 900 };
  const traceEvents = [
    { ph: "M", pid: 1, tid: 1, name: "thread_name", args: { name: `worker ${url}` } },
    { ...event, name: "GET /orders?key=SECRET_ROUTE" },
    { ...event, name: `fetch ${url}`, dur: 500 },
  ];
  const heap = { Name: "SECRET_KEY@example.com", Size: 9, TotalSize: 9 };
  const Graph = { Name: "registry", Size: 1, TotalSize: 10, Children: [heap] };
  return [
    save("trace.json", JSON.stringify({ traceEvents })),
    save("stacks.folded", `main;spin (${url}:3:14) 10\nmain;run ${folder}/tool.py:4 5\n`),
    save("roblox.json", JSON.stringify({ Version: 1, Graph })),
  ];
}

/** What each exporter, report, baseline and store has of a profile, by command. */
function outputsOf(profile: string, flags: string[] = []) {
  const outputs: Record<string, string> = {};
  function run(...args: string[]) {
    const { status, stdout, stderr } = profpipe([...args, ...flags]);
    if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}: ${stderr}`);
    outputs[args.join(" ")] = stdout + stderr;
  }
  function written(name: string, ...args: string[]) {
    run(...args, at(name));
    const bytes = readFileSync(at(name));
    outputs[name] = String(bytes[0] === 0x1f ? gunzipSync(bytes) : bytes);
  }
  for (const { name } of createPreset().exporters)
    written(`out.${name}`, "convert", profile, "--to", name, "-o");
  written("diff.html", "diff", profile, profile, "-o");
  written("baseline.json", "check", profile, "--save-baseline");
  run("summary", profile);
  run("info", profile, "--json");
  run("tree", profile, "--min", "0", "--label-root", "thread", "--label-root", "process");
  const store = `${profile}.store${flags.length}`;
  run("store", "add", store, profile);
  // Reading would hide again what the store has.
  run("convert", store, "--to", "speedscope", "--show-strings");
  return outputs;
}

describe("planted secrets", { timeout: 600_000 }, () => {
  let plain: string;
  const dumps = [at("1.heapsnapshot"), at("2.heapsnapshot")];
  beforeAll(() => {
    save("module.mjs", SPIN);
    plain = plainProfile();
    execFileSync(process.execPath, [save("heaps.mjs", HEAPS)], { cwd: folder });
  }, 600_000);

  test("are in no output of any format, and no page has the folder", () => {
    const recorded = at("recorded.cpuprofile");
    const command = [process.execPath, save("scripts.cjs", SCRIPTS), "SECRET_FLAG"];
    const { status, stdout, stderr } = profpipe(["record", "-o", recorded, "--", ...command]);
    expect(status).toBe(0);
    const all = [
      { record: stdout + stderr, capture: readFileSync(recorded, "utf8") },
      ...[recorded, plain, ...foreignProfiles()].map((profile) => outputsOf(profile)),
      everyOutput(folder, dumps),
    ];
    for (const outputs of all) {
      expect(containing(outputs, "SECRET")).toEqual([]);
      const pages = containing(outputs, "<!doctype html>");
      expect(containing(outputs, "PRIVATE_FOLDER").filter((name) => pages.includes(name))).toEqual(
        [],
      );
    }
    expect(containing(all[1], "cdn.example.com/app.js")).toEqual(
      expect.arrayContaining(["out.html", "out.pprof", "out.json", "baseline.json"]),
    );
  });

  test("are shown with --show-strings", () => {
    const shown = (...args: string[]) => secretsIn(profpipe([...args, "--show-strings"]).stdout);
    const inUrls = ["BODY", "IMPORT", "OTHER", "PASSWORD", "QUERY", "TWIN"].map(
      (name) => `SECRET_${name}`,
    );
    expect(shown("top", plain, "--json")).toEqual(inUrls);
    expect(shown("convert", plain, "--to", "html")).toEqual(inUrls);
    const program = save(
      "shown.cjs",
      SCRIPTS.replace(/^ *(new Worker|require\("node:child).*$/gm, ""),
    );
    profpipe([
      "record",
      "--show-strings",
      "-o",
      at("shown.cpuprofile"),
      "--",
      process.execPath,
      program,
    ]);
    expect(shown("top", at("shown.cpuprofile"), "--json")).toEqual(inUrls);
    expect(shown("leaks", ...dumps)).toEqual(
      expect.arrayContaining(["SECRET_SYMBOL", "SECRET_TOKEN"]),
    );
  });

  test("leave functions of different scripts apart, each with its own time", () => {
    const spins = (...flags: string[]) =>
      profpipeJson(["top", plain, ...flags])
        .rows.filter(({ name }) => name === "spin")
        .map(({ total }) => total)
        .sort();
    expect(spins()).toHaveLength(5);
    expect(spins()).toEqual(spins("--show-strings"));
  });

  test("leave the holders of a heap their names", () => {
    const holders = profpipeJson(["leaks", ...dumps]).rows.map(({ path }) => path);
    expect(holders).toEqual(
      expect.arrayContaining(["globalThis.vault.byToken", "globalThis.vault.bySymbol"]),
    );
    expect(profpipe(["retained", dumps[1], "--json"]).stdout).toMatch(
      /vault\.(sha256\.entries|byMail\[\*\])/,
    );
  });
});

test("the source of a regular expression is its name, and stays", () => {
  const name = "RegExp: https://host/(a|b)?c=1";
  expect(profpipeJson(["top", save("regexp.folded", `main;${name} 1\n`)]).rows[0].name).toBe(name);
});

test.each([
  ["top", "http://ada:SECRET_PASSWORD@localhost/x?token=SECRET_QUERY"],
  ["top", "a.folded", "--limit", "http://ada:SECRET_PASSWORD@localhost/x"],
  ["top", "a.folded", "--plugin", "https://ada:SECRET_PASSWORD@localhost/plugin.js"],
  ["check", "a.folded", "--baseline", "https://ada:SECRET_PASSWORD@localhost/x"],
  ["view", "--no-open", "https://ada:SECRET_PASSWORD@localhost/x"],
])("the error of %s %s does not repeat a password", (...args) => {
  save("a.folded", "main 1\n");
  const { status, stderr } = profpipe(args, { cwd: folder });
  expect([status, secretsIn(stderr)]).toEqual([2, []]);
  expect(stderr).toContain("localhost/");
});

test("a page names its input, its bytecode and its store without their folders", () => {
  const fixture = (name: string) =>
    save(name, readFileSync(join(root, "tests/pipeline/fixtures/hashlink", name)));
  const heap = [fixture("cache-after.hlmemory.dump.gz"), "--bytecode", fixture("cache.hl")];
  const runs = [1, 2].map((weight) =>
    save(`run${weight}.folded`, `a;b ${weight}\na;c 1\nnot a stack\na;d 1\n`),
  );
  expect(profpipe(["store", "add", at("builds"), save("b.folded", "main 1\n")]).status).toBe(0);
  for (const [name, ...args] of [
    ["cache.hl", "convert", ...heap],
    ["run2.folded", "trend", ...runs],
    ["store:builds", "convert", `store:${at("builds")}?last=1`],
  ]) {
    const page = profpipe([...args, "--to", "html"]).stdout;
    expect([page.includes(name), page.includes("PRIVATE_FOLDER")]).toEqual([true, false]);
  }
});

test("a baseline that was saved with a secret still matches, and does not show it", () => {
  const file = "https://ada:SECRET_PASSWORD@host/a.js?token=SECRET_QUERY";
  const head = {
    baselineVersion: 1,
    metric: "samples",
    unit: "count",
    by: ["function"],
    conditions: [],
  };
  const sections = [{ total: 10, rows: [{ name: `spin (${file}:N)`, self: 10 }] }];
  const baseline = save("old.json", JSON.stringify({ ...head, sections }));
  const check = (weight: number) =>
    profpipe([
      "check",
      save("now.folded", `spin (${file}:3) ${weight}\n`),
      "--baseline",
      baseline,
      "--each-row",
      "--json",
    ]);
  expect([check(10).status, check(20).status, secretsIn(check(20).stdout)]).toEqual([0, 1, []]);
});
