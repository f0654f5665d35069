// What a summary concludes and suggests, and that waits and packages are ordinary metrics and labels.
import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, writerIn } from "../support/paths.js";

const cwd = scratchFolder();
const json = (...args) => profpipeJson(args, { cwd });
const saved = writerIn(cwd);
// 40 ms of loading zod, 10 ms of handle, and 12 queries that take 240 ms.
const waits = join(root, "packages/importers/v8/fixtures/v1-waits.cpuprofile");
const selves = ({ rows }) =>
  rows.filter(({ self }) => self).map(({ name, self }) => [name, self / 1e6]);

it("divides the elapsed time, and names the awaits in series", () => {
  const { elapsed, findings } = json("summary", waits);
  expect(elapsed).toEqual({ total: 300e6, cpu: 50e6, collection: 0, offCpu: 0, waiting: 250e6 });
  expect(findings).toMatchObject([{ cause: "in series", name: "handle", line: 7, weight: 240e6 }]);
  expect(findings[0].text).toContain("12 times, 20.0 ms each");
});

it("has waits in every report, and says that they add up", () => {
  const expected = [["handle", 240]];
  expect(selves(json("top", waits, "-m", "wait"))).toEqual(expected);
  expect(json("top", waits, "-m", "wait", "--from", "100ms").total).toBe(190e6);
  expect(profpipe(["tree", waits, "-m", "wait"]).stdout).toContain("overlap add up");
  expect(profpipe(["check", waits, "-m", "wait", "--max", "200ms"]).status).toBe(1);
  expect(profpipe(["check", waits, "-m", "wait", "--max", "250ms"]).status).toBe(0);
  profpipe(["convert", waits, "-o", "waits.pb.gz"], { cwd });
  profpipe(["store", "add", "builds", waits], { cwd });
  for (const input of ["waits.pb.gz", "store:builds"])
    expect(selves(json("top", input, "-m", "wait"))).toEqual(expected);
  expect(json("summary", "store:builds").findings).toEqual(json("summary", waits).findings);
});

it("has packages in every report, and in a store", () => {
  const expected = [
    ["zod", 40],
    ["(your code)", 10],
  ];
  profpipe(["store", "add", "packages", waits], { cwd });
  for (const input of [waits, "store:packages"]) {
    expect(selves(json("top", input, "--busy", "--by", "package"))).toEqual(expected);
    expect(selves(json("top", input, "--where", "package=zod"))).toEqual([["wrapSafe", 40]]);
  }
  for (const report of [["tree"], ["timeline"], ["diff", waits], ["check", "--max", "1s"]]) {
    const { status, stderr } = profpipe([...report, waits, "--by", "package"]);
    expect([report, status, stderr]).toEqual([report, 0, ""]);
  }
});

it("refuses damaged waits", () => {
  const damaged = saved(
    "damaged.cpuprofile",
    readFileSync(waits, "utf8").replace("[0,50000000,3]", "[0,-1]"),
  );
  expect(profpipe([damaged]).stderr).toContain('the member "waits" is damaged');
});

const examples = join(root, "examples/captures");
it.each([waits, ...readdirSync(examples).map((name) => join(examples, name))])(
  "the summary of %s ends with commands that a shell can run",
  (path) => {
    const name = `it's a $(file) ${path.split("/").at(-1)}`;
    copyFileSync(path, join(cwd, name));
    const commands = profpipe([name], { cwd }).stdout.split("\nNext\n")[1].trim().split(/\n */);
    expect(commands).toEqual(json(name).next);
    const env = { ...process.env, NODE: process.execPath, BIN: bin };
    for (const command of commands) {
      const script = `profpipe() { "$NODE" "$BIN" "$@"; }; ${command}`;
      expect(String(execFileSync("bash", ["-c", script], { cwd, env, stdio: "pipe" }))).toContain(
        name,
      );
    }
  },
);
