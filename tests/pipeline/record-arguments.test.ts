import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { folderWith } from "../support/recording.js";

const scratch = scratchFolder();
const URL = "postgres://admin:hunter2@db";

function record(...args: string[]) {
  const cwd = folderWith(scratch, {
    "fails.cjs": "process.exit(3)",
    "idle.cjs": "",
    "pool.cjs": `new (require("node:worker_threads").Worker)("", { eval: true, name: process.argv[2] });`,
  });
  return { cwd, ...profpipe(["record", ...args], { cwd, input: "0" }) };
}

it.each([
  [["node", "-e", "0", URL]],
  [["node", "-p", "0", "/run/hunter2"]],
  [["node", "--eval=0", "/run/hunter2"]],
  [["node", "-", URL]],
  [["node", "pool.cjs", URL]],
  [["sh", "-c", "TOKEN=hunter2 node -e 0 hunter2"]],
  [["TOKEN=hunter2", "node", "idle.cjs"]],
  [[`node idle.cjs ${URL}`]],
  [["--runs", "2", "node", "fails.cjs", URL]],
  [["--runs", "3", "node", "idle.cjs", URL, "--versus", "sh", "-c", "TOKEN=hunter2 false"]],
  [["--runs", "2", "true", URL]],
  [["--timeout", "1s", "sh", "-c", "TOKEN=hunter2 sleep 600"]],
])("no argument of %j reaches a message or a capture", (args) => {
  const { cwd, stderr } = record(...args);
  const paths = readdirSync(cwd, { recursive: true }).map((name) => join(cwd, name));
  const texts = paths.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path));
  expect(stderr).toMatch(/Wrote|profpipe: /);
  expect([stderr, ...paths, ...texts].join()).not.toContain("hunter2");
});

it("calls a process without a script node", () => {
  const { cwd } = record("node", "-e", "while (process.cpuUsage().user < 3e5);", URL);
  const { rows } = profpipeJson(["top", "profpipe.cpuprofile", "--by", "process"], { cwd });
  expect(rows.map(({ name }) => name)).toEqual(["node"]);
});
