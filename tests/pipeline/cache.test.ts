import { execFile, execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { heapCache } from "@profpipe/cache";
import { buildSync } from "esbuild";
import { beforeEach, describe, expect, it } from "vitest";
import { HEAP_SHAPES } from "../../tools/bench/inputs/shapes.js";
import { bin, profpipe } from "../support/cli.js";
import { scratchFolder, writerIn } from "../support/paths.js";
import { outcomeWith, settled } from "../support/speedups.js";

const scratch = scratchFolder();
const write = writerIn(scratch);
const heapOf = (size: number) => [...HEAP_SHAPES.wide(size, 0)].join("");
const RETAINED = { report: "retained" };
let folder: string;
beforeEach(() => void (folder = join(fs.mkdtempSync(join(scratch, "home")), "cache")));

/** Checks the outcome against one without a cache, and gives how often the file was parsed. */
async function parses(path: string, query: object = RETAINED, settings = {}) {
  const cache = heapCache({ folder, leastBytes: 0, ...settings });
  const cached = await outcomeWith([cache], path, query);
  expect(cached.said).toEqual((await outcomeWith([], path, query)).said);
  await settled(folder);
  return cached.parses;
}
const files = () => fs.readdirSync(folder).map((name) => join(folder, name));

it("does not serve a file that changed in place, with its size and time kept", async () => {
  const path = write("changed.json", heapOf(50));
  const keepTime = () => fs.utimesSync(path, 1e9, 1e9);
  keepTime();
  expect([await parses(path), await parses(path)]).toEqual([1, 0]);
  fs.writeFileSync(path, heapOf(50).replace('"size":64', '"size":99'), { flag: "r+" });
  keepTime();
  expect([await parses(path), await parses(path)]).toEqual([1, 0]);
});

it("does not serve other options, other limits or a report with strings", async () => {
  const path = join(scratch, "options.heapsnapshot");
  execFileSync(process.execPath, ["-e", "v8.writeHeapSnapshot(process.argv[1])", path]);
  const query = { report: "retained", limit: 50 };
  await parses(path, query);
  for (const other of [{ devtools: true }, { raise: ["nesting=9999"] }, { showStrings: true }])
    expect(await parses(path, { ...query, ...other })).toBe(1);
  expect(await parses(path, query)).toBe(0);
});

it("keeps sites, and names functions by the source map that is there at the time", async () => {
  const program = `
    function makeHandler(id: number) { return function onOrder() { return id; }; }
    globalThis.handlers = Array.from({ length: 5000 }, (_, id) => makeHandler(id));
    require("node:v8").writeHeapSnapshot(process.argv[2]);`;
  const [outfile, path] = ["app.min.cjs", "sites.heapsnapshot"].map((name) => join(scratch, name));
  const entryPoints = [write("app.ts", program)];
  const settings = { bundle: true, minify: true, sourcemap: true, platform: "node" } as const;
  buildSync({ entryPoints, outfile, ...settings });
  execFileSync(process.execPath, ["--track-heap-objects", "--no-opt", outfile, path]);
  const sites = { report: "top", sites: true, own: true, limit: 5 };
  const owners = { report: "retained", by: ["object"], limit: 20_000 };
  const said = async (query) => (await outcomeWith([], path, query)).said.result;

  expect([await parses(path, owners), await parses(path, sites)]).toEqual([1, 0]);
  expect([await said(sites), await said(owners)]).toEqual([
    expect.stringContaining('"makeHandler"'),
    expect.stringContaining("onOrder"),
  ]);
  // Paths are told apart by the names on them, so those of one mapping must not serve another.
  const paths = { report: "why", type: "closure", limit: 500 };
  const map = fs.readFileSync(`${outfile}.map`);
  expect(await parses(path, paths)).toBe(0);
  fs.rmSync(`${outfile}.map`);
  for (const query of [owners, sites, paths, paths]) expect(await parses(path, query)).toBe(0);
  expect(await said(owners)).not.toContain("onOrder");
  fs.writeFileSync(`${outfile}.map`, map);
  expect(await parses(path, paths)).toBe(0);
});

it("does not serve what another build of the importer made", async () => {
  const [path, code] = [write("build.json", heapOf(50)), write("importer.js", "")];
  const ofBuild = (importer) => ({ ...importer, cacheable: `file://${code}` });
  const cache = heapCache({ folder, leastBytes: 0 });
  const again = async () => {
    await settled(folder);
    return (await outcomeWith([cache, ofBuild], path, RETAINED)).parses;
  };
  expect([await again(), await again()]).toEqual([1, 0]);
  write("importer.js", "// The next release.");
  expect(await again()).toBe(1);
});

const zipped = gzipSync(heapOf(50));
it.each([
  ["is cut short", heapOf(50).slice(0, -300), { partial: true }],
  ["has a wrong gzip checksum", Buffer.concat([zipped.subarray(0, -8), Buffer.alloc(8)]), {}],
  ["has data after its gzip", Buffer.concat([zipped, Buffer.from("more")]), {}],
  ["has a log around it", `starting\n${heapOf(50)}done\n`, {}],
])("says the same each time of a file that %s", async (_, content, options) => {
  const path = write("faulty.json", content);
  for (const round of [1, 2]) {
    expect([round, await parses(path, { ...RETAINED, ...options })]).toEqual([round, 1]);
  }
});

const flipped = (share: number) => (bytes: Buffer) => {
  bytes[Math.floor(share * (bytes.length - 1))] ^= 1;
  return bytes;
};
it.each([
  ["emptied", (bytes) => bytes.subarray(0, 0)],
  ["cut short", (bytes) => bytes.subarray(0, -4)],
  ["zeroed", (bytes) => bytes.fill(0)],
  ...[0, 0.01, 0.5, 1].map((share) => [`changed at ${share} of their length`, flipped(share)]),
])("replaces files that were %s", async (_, damage) => {
  const path = write("damaged.json", heapOf(500));
  await parses(path);
  for (const file of files()) fs.writeFileSync(file, damage(fs.readFileSync(file)));
  expect([await parses(path), await parses(path)]).toEqual([1, 0]);
});

it("replaces files that have each other's names", async () => {
  const path = write("swapped.json", heapOf(500));
  await parses(path);
  const contents = files().map((file) => fs.readFileSync(file));
  files().forEach((file, i) => fs.writeFileSync(file, contents.at(i - 1)));
  expect([await parses(path), await parses(path)]).toEqual([1, 0]);
});

it("deletes what has not been used for a week, also if it only reads", async () => {
  const [old, recent] = ["old.json", "recent.json"].map((name) => write(name, heapOf(500)));
  await parses(old);
  const ofOld = files();
  await parses(recent);
  for (const file of ofOld) fs.utimesSync(file, 0, Date.now() / 1000 - 8 * 86_400);
  expect(await parses(recent)).toBe(0);
  expect(ofOld.filter((file) => fs.existsSync(file))).toEqual([]);
});

it("only costs time if it is full, or cannot be written", async () => {
  const path = write("full.json", heapOf(500));
  const [full, blocked] = [{ mostBytes: 100 }, { folder: join(path, "cache") }];
  for (const settings of [full, full, blocked, blocked])
    expect(await parses(path, RETAINED, settings)).toBe(1);
  expect(files()).toEqual([]);
});

it("keeps within its size, and deletes only its own files", async () => {
  const paths = [1, 2, 3, 4].map((i) => write(`${i}.json`, heapOf(500)));
  const size = () => files().reduce((sum, file) => sum + fs.statSync(file).size, 0);
  await parses(paths[0]);
  const mostBytes = 2.5 * size();
  fs.writeFileSync(join(folder, "notes.txt"), "");
  fs.utimesSync(join(folder, "notes.txt"), 0, 0);
  for (const path of paths) await parses(path, RETAINED, { mostBytes });
  expect(size()).toBeLessThanOrEqual(mostBytes);
  expect(await parses(paths[3], RETAINED, { mostBytes })).toBe(0);
  expect(files()).toContain(join(folder, "notes.txt"));
});

describe("on the command line", () => {
  const envWith = (more: object) => ({ ...process.env, PROFPIPE_CACHE: folder, ...more });

  it("is private, and holds no strings and no keys that may be data", () => {
    const path = join(scratch, "secret.heapsnapshot");
    const program = `
      const secret = (n) => ["hunt", "er2", n].join("");
      globalThis.vault = { list: Array.from({ length: 9999 }, (_, n) => [secret(n), Symbol(secret(n))]) };
      for (let n = 0; n < 9; n++) vault[secret(n) + "@example.org"] = new RegExp(secret(n));
      v8.writeHeapSnapshot(process.argv[1]);`;
    execFileSync(process.execPath, ["-e", program, path]);
    const env = envWith({ PROFPIPE_CACHE: "", XDG_CACHE_HOME: folder });
    folder = join(folder, "profpipe");
    expect(profpipe(["retained", path], { env }).status).toBe(0);
    const holding = (word: string) => files().filter((file) => holds(file, word));
    expect([holds(path, "hunter2"), holding("vault").length, holding("hunter2")]).toEqual([
      ...[true, 1],
      [],
    ]);
    expect([folder, ...files()].filter((each) => fs.statSync(each).mode & 0o077)).toEqual([]);
  });

  it("serves commands that run at once, and can be turned off", async () => {
    const args = [bin, "retained", write("large.json", heapOf(80_000))];
    const run = (more = {}) => promisify(execFile)(process.execPath, args, { env: envWith(more) });
    const cold = await run({ PROFPIPE_CACHE: "off", XDG_CACHE_HOME: folder });
    expect(fs.existsSync(folder)).toBe(false);
    expect(await Promise.all([run(), run(), run()])).toEqual([cold, cold, cold]);
    const inodes = () => files().map((file) => fs.statSync(file).ino);
    const filled = inodes();
    expect([await run(), inodes()]).toEqual([cold, filled]);
    expect(filled).not.toEqual([]);
  });
});

function holds(file: string, word: string) {
  const bytes = fs.readFileSync(file);
  return bytes.includes(word) || bytes.includes(word, 0, "utf16le");
}
