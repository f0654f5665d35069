import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { afterAll, expect, it } from "vitest";
import { sourceRoot } from "../index.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "profpipe-root-")));
afterAll(() => rmSync(folder, { recursive: true }));
const root = join(folder, "project");
for (const name of [
  "secret.txt",
  "elsewhere/src/app.js",
  "project/index.js",
  "project/array.jl",
  "project/src/app.js",
  "project/src/game/World.hx",
  "project/src/a/util.js",
  "project/src/b/util.js",
  "project/dist/assets/my page.js",
  "project/node_modules/dep/main.js",
]) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), name);
}
symlinkSync(join(folder, "secret.txt"), join(root, "link.txt"));
execFileSync("mkfifo", [join(root, "pipe.js")]);

const find = (path, options?) => sourceRoot(root).find(path, options);

it.each([
  ["src/app.js", "src/app.js"],
  ["/srv/release-12/src/app.js", "src/app.js"],
  ["C:\\build\\src\\app.js", "src/app.js"],
  [`file://${root}/src/app.js`, "src/app.js"],
  [join(folder, "elsewhere/src/app.js"), "src/app.js"],
  [`${root}/src/app.js?…1a2b3c4d`, "src/app.js"],
  ["game/World.hx", "src/game/World.hx"],
  ["/srv/lib/b/util.js", "src/b/util.js"],
  ["https://example.org/assets/my%20page.js?v=3#top", "dist/assets/my page.js"],
  ["/srv/node_modules/dep/main.js", "node_modules/dep/main.js"],
])("finds %s as %s", (path, expected) => {
  const file = find(path);
  expect([relative(root, file.path), file.isInside, file.read()]).toEqual([
    expected,
    true,
    `project/${expected}`,
  ]);
});

it.each([
  ["/srv/lib/util.js", "one of two namesakes"],
  ["/srv/node_modules/other/index.js", "the user's file for a package's"],
  ["node:index.js", "a file for a built-in module"],
  ["pipe.js", "a pipe"],
  ["src", "a folder"],
  ["a\0b", "an impossible name"],
  [`https://example.org/../../${folder}/secret.txt`, "a file outside the root for a URL"],
  [`/${folder}/secret.txt`, "what may be a network share"],
])("finds nothing for %j: %s", (path) => expect(find(path)).toBeUndefined());

it.each(["../secret.txt", "link.txt", join(folder, "secret.txt")])(
  "says that %s is outside",
  (path) => {
    expect(find(path).isInside).toBe(false);
  },
);

it("does not take the user's file for a library's", () => {
  expect([find("./array.jl")?.isInside, find("./array.jl", { exact: true })]).toEqual([
    true,
    undefined,
  ]);
});

it("finds a file by the end of a path of any length", () => {
  expect(find(`${"/a".repeat(500_000)}/src/app.js`).read()).toBe("project/src/app.js");
});

it("refuses a root that is no folder", () => {
  expect(() => sourceRoot(join(folder, "secret.txt"))).toThrow(/is not a folder/);
});
