import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkPackage, createPackageFromTarballData } from "@arethetypeswrong/core";
import { publint } from "publint";
import { describe, expect, it } from "vitest";
import { root, scratchFolder } from "../support/paths.js";
import { sh, tarballOf, tarballs } from "./outside.js";

const scratch = scratchFolder();
const manifests = sh(root, "git", "ls-files", "package.json", "*/package.json").trim().split("\n");
const packages = manifests
  .map((path) => JSON.parse(readFileSync(join(root, path), "utf8")))
  .filter((manifest) => !manifest.private && /^@?profpipe($|\/)/.test(manifest.name));

it("packs every public package, and nothing else", () => {
  expect(packages.map(({ name }) => name)).toContain("profpipe");
  expect(readdirSync(tarballs)).toHaveLength(packages.length);
});

describe.each(packages)("$name", ({ name, exports, sideEffects }) => {
  it("ships a README with an example, a licence, and no tests or sources", () => {
    const files = sh(scratch, "tar", "-tzf", tarballOf(name)).trim().split("\n");
    expect(files).toContain("package/LICENSE");
    expect(sh(scratch, "tar", "-xzOf", tarballOf(name), "package/README.md")).toMatch(/^```\w/m);
    // The package that new-plugin writes has a test of its own.
    const ours = files.filter((file) => !file.includes("/assets/new-plugin/"));
    expect(
      ours.filter((file) => /\.test\.|fixtures|tsbuildinfo|\.bytecode$|^package\/src\//.test(file)),
    ).toEqual([]);
    expect(sideEffects).toBe(false);
  });

  it("passes publint and, if it can be imported, arethetypeswrong", async () => {
    const tarball = new Uint8Array(readFileSync(tarballOf(name)));
    const { messages } = await publint({ pack: { tarball: tarball.buffer }, strict: true });
    expect(messages).toEqual([]);
    if (!exports["."]) return;

    const { types, problems } = await checkPackage(createPackageFromTarballData(tarball));
    expect(types).toEqual({ kind: "included" });
    // As its profile `esm-only`: these two ways of loading a package are not offered.
    const isOffered = ({ resolutionKind }) => !["node10", "node16-cjs"].includes(resolutionKind);
    expect(problems.filter(isOffered)).toEqual([]);
  });
});

it.each([
  ["@profpipe/importer-zig", "package/assets/profpipe.zig"],
  ["profpipe", "package/bundle/assets/profpipe.zig"],
])("%s ships the Zig allocator", (name, path) => {
  expect(sh(scratch, "tar", "-xzOf", tarballOf(name), path)).toContain("pub const AllocationLog");
});

it("releases a minor of core without a major of any plugin", () => {
  const copy = join(scratch, "release");
  for (const path of [...manifests, ".changeset/config.json"])
    cpSync(join(root, path), join(copy, path));
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
  writeFileSync(
    join(copy, ".changeset/dry-run.md"),
    '---\n"@profpipe/core": minor\n---\n\nA dry run.\n',
  );
  sh(copy, "git", "init", "--quiet");
  sh(copy, join(root, "node_modules/.bin/changeset"), "version");

  const versionIn = (folder: string, path: string) =>
    JSON.parse(readFileSync(join(folder, path), "utf8")).version;
  const moved = manifests.filter((path) => versionIn(copy, path) !== versionIn(root, path));
  expect(moved).toEqual(["packages/core/package.json"]);
  const [major, minor] = versionIn(root, moved[0]).split(".").map(Number);
  expect(versionIn(copy, moved[0])).toBe(`${major}.${minor + 1}.0`);
});
