import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder, writerIn } from "../support/paths.js";
import { age, filesIn, foldersIn, frozenStore } from "../support/store-files.js";
import { withFault } from "../support/store-suite.js";

const folder = scratchFolder();
const newFolder = foldersIn(folder);
const one = writerIn(folder)("one.folded", "main;parse 1000\n");

function plant(store: string, name: string) {
  mkdirSync(dirname(join(store, name)), { recursive: true });
  writeFileSync(join(store, name), "the user's");
  return join(store, name);
}

it.each([
  "samples/day=2026-03-01/0.parquet",
  "captures/day=2026-03-01/1772323200000000000.parquet",
  ".env",
  "profpipe-store.json",
])("refuses a folder that has only the user's %s, and leaves no mark", (name) => {
  const store = newFolder();
  const path = plant(store, name);
  age(store);
  expect(profpipe(["store", "add", store, one])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("has other files"),
  });
  expect(profpipe(["store", "compact", store]).status).toBe(2);
  expect(filesIn(store)).toEqual([path]);
});

it.each([1, 2])("removes none of the user's files from a store of layout %i", (version) => {
  const store = newFolder(frozenStore(version));
  const names = ["0.parquet", ".0.parquet.1.draft", `${"ab".repeat(12)}.parquet`, "notes.txt"];
  const foreign = ["frames", "stacks", "samples", "captures"].flatMap((table) =>
    names.map((name) => plant(store, `${table}/day=2026-12-01/${name}`)),
  );
  foreign.push(
    plant(store, "samples/day=2026-03-01/1772323200000000000.parquet"),
    plant(store, "captures/day=2026-03-01/1772323200000000001-5.parquet"),
    plant(store, "stacks/day=2026-03-02"),
  );
  const samples = filesIn(frozenStore(2)).find((path) => path.includes("/samples/"));
  for (const name of ["7.parquet", "1772323200000000002.parquet"]) {
    foreign.push(join(store, "samples/day=2026-12-02", name));
    cpSync(samples, foreign.at(-1));
  }
  const empty = join(store, "samples/day=2026-03-03");
  mkdirSync(empty);
  age(store);

  expect(profpipe(["store", "add", store, one, "--time", "2026-12-01"]).status).toBe(0);
  expect(profpipe(["store", "compact", store]).status).toBe(0);
  expect(profpipeJson(["top", `store:${store}?until=2026-12-02`]).total).toBe(1048.25);
  expect(profpipe(["store", "prune", store, "--older-than", "2027-01-01"]).stderr).toBe(
    "Deleted the captures of 2026-12-01.\nDeleted the captures of 2026-12-02.\n",
  );
  expect(filesIn(store)).toEqual([...foreign, join(store, "profpipe-store.json")].sort());
  expect(existsSync(empty)).toBe(true);
});

it.each(["samples", "samples/day=2026-12-01"])("removes nothing through a link at %s", (name) => {
  const [store, elsewhere] = [newFolder(frozenStore(1)), newFolder()];
  renameSync(join(store, name), elsewhere);
  symlinkSync(elsewhere, join(store, name));
  const before = filesIn(elsewhere);
  for (const args of [["compact"], ["prune", "--older-than", "2026-12-02"]]) {
    expect(profpipe(["store", args[0], store, ...args.slice(1)]).stderr).toContain(
      `${join(store, name)} is a link`,
    );
  }
  expect(filesIn(elsewhere)).toEqual(before);
  expect(profpipeJson(["top", `store:${store}?kind=folded`]).total).toBe(48.25);
});

it.each([[["compact"]], [["prune", "--older-than", "2026-03-02"]]])(
  "names each file of a killed writer that %j removes",
  ([action, ...flags]) => {
    const store = newFolder();
    profpipe(["store", "init", store]);
    withFault(["store", "add", store, one, "--time", "2026-03-01"], 7);
    age(store);
    const left = filesIn(store).filter((path) => path.includes("day="));
    const { stderr } = profpipe(["store", action, store, ...flags]);
    expect([left.length, left.filter((path) => !stderr.includes(path))]).toEqual([4, []]);
    expect(readdirSync(join(store, "samples"))).toEqual([]);
  },
);

it("has whole captures or none wherever pruning is killed, and the next one ends the work", () => {
  for (const at of [1, 2, 4, 5]) {
    const store = newFolder(frozenStore(2));
    const prune = ["store", "prune", store, "--older-than", "2026-12-02"];
    expect(withFault(prune, at).status).toBe(null);
    expect(profpipeJson(["store", "list", store]).rows).toHaveLength(at === 1 ? 5 : 3);
    profpipe(prune);
    expect(filesIn(store).filter((path) => path.includes("2026-12-01"))).toEqual([]);
  }
});

it("makes a merged segment durable before it touches those that it replaces", () => {
  const store = newFolder(frozenStore(2));
  const tracer = writerIn(folder)(
    "trace.cjs",
    `const fs = require("node:fs/promises");
    const { open, rename, rm } = fs;
    fs.rename = (from, to) => (console.log("rename", to), rename(from, to));
    fs.rm = (path, options) => (console.log("rm", path), rm(path, options));
    fs.open = async (path) => {
      const handle = await open(path);
      const sync = handle.sync.bind(handle);
      return Object.assign(handle, { sync: () => (console.log("sync", path), sync()) });
    };
    require("node:module").syncBuiltinESMExports();`,
  );
  const env = { ...process.env, NODE_OPTIONS: `--require ${tracer}` };
  const steps = [
    ...["frames", "stacks", "samples"].map((table) => `rename \\S+/${table}/\\S+`),
    ...["frames", "stacks", "samples"].map((table) => `sync \\S+/${table}/day=2026-12-02`),
    "rename \\S+/captures/\\S+parquet",
    "sync \\S+/captures/day=2026-12-02",
    "rename \\S+removing",
    "sync \\S+/captures/day=2026-12-02",
  ];
  const [beforeRemoving] = profpipe(["store", "compact", store], { env }).stdout.split(/^rm /m);
  expect(beforeRemoving).toMatch(new RegExp(steps.join("\n(.*\n)*?")));
});
