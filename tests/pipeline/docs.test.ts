import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { bin } from "../support/cli.js";
import { markdownFiles, root } from "../support/paths.js";

const pages = markdownFiles().map((path) => ({
  path,
  text: readFileSync(join(root, path), "utf8"),
}));
const blocksOf = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, "gm"))].map(
    ([, code]) => code,
  );

it("has only TypeScript that compiles against the built packages", () => {
  // Inside the workspace, so that the packages resolve as they would for a user.
  const folder = join(root, "out/docs");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const files = pages.flatMap(({ path, text }) =>
    blocksOf(text, "ts").map((code, i) => {
      const name = `${path.replaceAll("/", "_")}.${i + 1}.ts`;
      writeFileSync(join(folder, name), code);
      return name;
    }),
  );
  expect(files.length).toBeGreaterThan(25);
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    target: "es2023",
    types: ["node"],
    skipLibCheck: true,
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
  const { status, stdout } = spawnSync(
    process.execPath,
    [join(root, "node_modules/typescript/bin/tsc"), "-p", folder],
    { encoding: "utf8" },
  );
  expect([stdout, status]).toEqual(["", 0]);
});

it("has no link to a file that is not there", () => {
  const broken = pages.flatMap(({ path, text }) =>
    [...text.replace(/```[^]*?```|`[^`\n]*`/g, "").matchAll(/\]\((?!https?:|#)([^)#]+)/g)]
      .filter(([, target]) => !existsSync(join(root, dirname(path), target)))
      .map(([, target]) => `${path}: ${target}`),
  );
  expect(broken).toEqual([]);
});

it("shows in the README what the commands print today", () => {
  const sessions = blocksOf(readFileSync(join(root, "README.md"), "utf8"), "console").flatMap(
    (block) => block.split(/^\$ /m).slice(1),
  );
  expect(sessions).not.toEqual([]);
  for (const session of sessions) {
    const [command, ...output] = session.trimEnd().split("\n");
    const args = command.replace("npx profpipe ", "").split(" ");
    const { stdout } = spawnSync(process.execPath, [bin, ...args], { cwd: root, encoding: "utf8" });
    expect(stdout.trimEnd().split("\n")).toEqual(output);
  }
});
