import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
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

it("shows what the commands print today for the example captures", () => {
  const sessions = pages
    .flatMap(({ text }) => blocksOf(text, "console"))
    .flatMap((block) => block.split(/^\$ /m))
    .filter((session) => /^npx profpipe .*examples\/captures/.test(session));
  expect(sessions).not.toEqual([]);
  for (const session of sessions) {
    const [command, ...output] = session.trimEnd().split("\n");
    const args = command.replace("npx profpipe ", "").split(" ");
    const { stdout } = spawnSync(process.execPath, [bin, ...args], { cwd: root, encoding: "utf8" });
    expect(stdout.trimEnd().split("\n")).toEqual(output);
  }
});

it("shows what the guide's pipelines print today", () => {
  // A folder of its own, since one of them writes a file.
  const cwd = join(root, "out/guide");
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  symlinkSync(join(root, "examples"), join(cwd, "examples"));
  const guide = readFileSync(join(root, "docs/pipelines.md"), "utf8");
  const printed = blocksOf(guide, "ts").map((input) => {
    const run = spawnSync(process.execPath, ["--input-type=module"], {
      cwd,
      input,
      encoding: "utf8",
    });
    return run.stdout + run.stderr;
  });
  const [, ...shown] = blocksOf(guide, "text");
  expect(shown).not.toEqual([]);
  expect(printed).toEqual(shown);
});
