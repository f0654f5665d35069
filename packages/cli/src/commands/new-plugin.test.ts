import { spawnSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";

const bin = process.env.PROFPIPE_BIN ?? resolve(import.meta.dirname, "../../bin/profpipe.js");
const modules = resolve(import.meta.dirname, "../../../../node_modules");

let here: string;
beforeEach(() => void (here = mkdtempSync(join(tmpdir(), "profpipe-test-"))));
afterEach(() => rmSync(here, { recursive: true, force: true }));

const node = (args: string[], cwd = here) =>
  spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
const newPlugin = (...args: string[]) => node([bin, "new-plugin", ...args]);
const manifestIn = (folder: string) =>
  JSON.parse(readFileSync(join(here, folder, "package.json"), "utf8"));

test("writes a package that builds, passes its tests and works with --plugin", () => {
  expect(newPlugin("@acme/profpipe-importer-3d.trace").stdout).toContain(
    "cd profpipe-importer-3d.trace\n",
  );
  const folder = join(here, "profpipe-importer-3d.trace");
  symlinkSync(modules, join(folder, "node_modules"), "junction");

  expect(node([join(modules, "typescript/bin/tsc")], folder)).toMatchObject({
    stdout: "",
    status: 0,
  });
  const tested = node(["--test", "--test-reporter=tap"], folder);
  expect(tested.stdout).toContain("# pass 2\n# fail 0");
  const info = node([bin, "info", "fixtures/sample.txt", "--plugin", ".", "--json"], folder);
  expect(JSON.parse(info.stdout)).toMatchObject({ format: "3d.trace", metrics: [{ total: 100 }] });
});

test.each([
  [
    ["profpipe-operator-drop-prefix"],
    "top in.folded --drop-prefix app.",
    { rows: [{ name: "parse" }, { name: "main" }] },
  ],
  [
    ["depths", "--role", "reducer"],
    "depths in.folded --hide parse",
    { rows: [{ depth: 1, weight: 4 }] },
  ],
  [["@acme/source-builds"], "diff builds:old builds:new", { before: 42, after: 67 }],
  [
    ["csv", "--role", "exporter"],
    "formats csv",
    { rows: [{ role: "exporter", extensions: [".csv"] }] },
  ],
])("starts %s, which passes its tests and works with `%s`", (args, line, expected) => {
  newPlugin(...args, "--dir", "made");
  const folder = join(here, "made");
  symlinkSync(modules, join(folder, "node_modules"), "junction");
  writeFileSync(join(folder, "in.folded"), "app.main;app.parse 3\napp.main 1\n");

  expect(node([join(modules, "typescript/bin/tsc")], folder)).toMatchObject({
    stdout: "",
    status: 0,
  });
  expect(node(["--test", "--test-reporter=tap"], folder).stdout).toContain("# pass 2\n# fail 0");
  const used = node([bin, ...line.split(" "), "--plugin", ".", "--json"], folder);
  expect(JSON.parse(used.stdout)).toMatchObject(expected);
});

test("depends on version ranges, or with --packages on tarballs", () => {
  newPlugin("plain");
  expect(manifestIn("plain").devDependencies).toMatchObject({ "@profpipe/core": "^2.1.0" });

  expect(newPlugin("packed", "--packages", ".").stderr).toContain("no profpipe-core-VERSION.tgz");
  for (const name of ["core-1.9.0", "core-1.10.0", "testing-1.0.0"]) {
    writeFileSync(join(here, `profpipe-${name}.tgz`), "");
  }
  newPlugin("packed", "--packages", ".", "--dir", "deep/down");
  expect(manifestIn("deep/down")).toMatchObject({
    name: "packed",
    peerDependencies: { "@profpipe/core": "^2.1.0" },
    devDependencies: { "@profpipe/core": expect.stringMatching(/^file:.+core-1\.10\.0\.tgz$/) },
  });
});

test("leaves a folder that has files as it is", () => {
  mkdirSync(join(here, "mine"));
  writeFileSync(join(here, "mine/notes.txt"), "");
  expect(newPlugin("mine")).toMatchObject({ status: 2, stderr: expect.stringContaining("exists") });
  expect(readdirSync(join(here, "mine"))).toEqual(["notes.txt"]);
});

test.each([
  ["Capital", "not a name"],
  ["a/b", "not a name"],
  ["..", "not a name"],
  ["@acme", "not a name"],
  ["profpipe-importer-luau-heap", 'a format "luau-heap" already'],
  ["profpipe-operator-max-depth", 'a flag "max-depth" already'],
  ["profpipe-reducer-record", 'a command "record" already'],
  ["profpipe-source-3d.trace", "cannot be the name of a source"],
  ["rxjs", "is taken"],
  ["inspector", "is taken"],
])("refuses the name %s", (name, message) => {
  expect(newPlugin(name)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(readdirSync(here)).toEqual([]);
});
