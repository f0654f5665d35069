// What Nx runs and what it takes from its cache, in a copy of the repository.
import { appendFileSync, cpSync, existsSync, symlinkSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { projects } from "../../tools/build/workspace.js";
import { root, scratchFolder } from "../support/paths.js";
import { sh } from "./outside.js";

const copy = scratchFolder();
const nx = (...args: string[]) => sh(copy, "node_modules/.bin/nx", ...args);

/** Gives the file the same time after every change, as two edits in one second have. */
function change(path: string) {
  appendFileSync(join(copy, path), "\n");
  utimesSync(join(copy, path), 1, 1);
}

/** The tasks that ran, and were not answered from the cache. */
const tasksRunFor = (task: string) =>
  Array.from(nx("run", task).matchAll(/^> nx run (\S+)$/gm), ([, name]) => name);

beforeAll(() => {
  for (const path of sh(root, "git", "ls-files", "-z").split("\0").filter(Boolean))
    cpSync(join(root, path), join(copy, path));
  for (const folder of [root, ...projects.map(({ folder }) => folder)]) {
    const modules = join(folder, "node_modules");
    if (existsSync(modules)) symlinkSync(modules, join(copy, relative(root, modules)));
  }
});

it("takes a change to an importer to affect its dependents, and no other plugin", () => {
  const files = "--files=packages/importers/zig/src/index.ts";
  const affected = JSON.parse(nx("show", "projects", "--affected", files, "-t", "test", "--json"));
  expect(affected.map((name) => name.replace("@profpipe/", "")).sort()).toEqual([
    "examples",
    "exporter-html",
    "formats",
    "importer-zig",
    "preset",
    "profpipe",
    "tests",
    "tools",
    "viewer",
  ]);
});

it("runs an importer's tests again after a change to its fixture or to core, and only then", () => {
  const task = "@profpipe/importer-log:test";
  const own = "packages/importers/log/src/index.test.ts";
  change(own);
  expect(tasksRunFor(task)).toEqual([task]);
  change("packages/importers/zig/src/index.ts");
  expect(tasksRunFor(task)).toEqual([]);

  for (const path of [own, "packages/importers/log/fixtures/new", "packages/core/src/index.ts"]) {
    change(path);
    expect(tasksRunFor(task), path).toEqual([task]);
  }
});

it("generates and bundles again after a change to what a generated source is made of", () => {
  const task = "profpipe:bundle";
  expect(tasksRunFor(task)).toContain(task);
  expect(tasksRunFor(task)).toEqual([]);
  change("packages/recorders/record/src/preload/relay.ts");
  expect(tasksRunFor(task)).toEqual(["@profpipe/record:codegen", task]);
  change("packages/importers/zig/src/index.ts");
  expect(tasksRunFor(task)).toEqual(["@profpipe/viewer:codegen", task]);
});
