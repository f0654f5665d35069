import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, it } from "vitest";
import { bin, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, writerIn } from "../support/paths.js";

const folder = scratchFolder();
const section = /### History in a git branch[^]*?\n## /.exec(
  readFileSync(join(root, "docs/reference/store.md"), "utf8"),
)[0];
const [begin, checkOut, save] = [...section.matchAll(/```sh\n([^]*?)```/g)].map(([, code]) => code);
const script = (path: string, code: string) =>
  writeFileSync(join(folder, path), `#!/bin/bash\n${code}`, { mode: 0o755 });
const env = {
  PATH: folder + delimiter + process.env.PATH,
  HOME: folder,
  GIT_CONFIG_NOSYSTEM: "1",
  COMMIT: "4be1c0d",
};
const run = (code: string, cwd = "") =>
  execFileSync("bash", ["-ec", code], { cwd: join(folder, cwd), env, stdio: "pipe" });

/** A job's fresh clone, after its benchmark has run. */
function job(name: string, weight: number) {
  run(`git clone --depth 1 "file://$PWD/origin" ${name}`);
  run(checkOut, name);
  mkdirSync(join(folder, name, "runs"));
  writerIn(join(folder, name))("runs/1.folded", `main;work ${weight}\n`);
  return `store:${join(folder, name, "history/builds")}?branch=main`;
}

it("keeps every job's runs with the steps in the manual, also when jobs overtake each other", () => {
  script("profpipe", `exec "${process.execPath}" "${bin}" "$@"`);
  script("save", save);
  run(`git init --bare -b main origin; git clone origin developer; cd developer
    git config user.name Developer; git config user.email developer@example.com
    git commit --allow-empty -m Code; git push origin HEAD:main
    ${begin}`);

  /** The other job pushes just before this one first does. */
  function overtake(name: string, other: string, command: string) {
    const clean = "unset $(git rev-parse --local-env-vars)";
    script(`${name}/.git/hooks/pre-push`, `rm "$0"; ${clean}; cd "$HOME/${other}" && ${command}`);
  }
  job("first", 1);
  job("second", 1);
  overtake("first", "second", "save");
  run("save", "first");
  run("save", "second");

  job("third", 100);
  job("upkeep", 0);
  script("compact", save.replace(/store add .*/, "store compact history/builds"));
  overtake("third", "upkeep", "compact");
  run("save", "third");

  expect(profpipeJson(["top", job("pull-request", 5000)]).total).toBe(102);
});
