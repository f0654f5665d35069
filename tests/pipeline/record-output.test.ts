// What `record` may replace, and what a program may do to the place of its capture.
import { copyFileSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { profpipe } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";
import { folderWith, startRecording } from "../support/recording.js";

const scratch = scratchFolder();

function project(program: string, files = {}) {
  const app = `const fs = require("node:fs"); ${program}`;
  const cwd = folderWith(scratch, { "app.js": app, "package.json": "{}", ...files });
  return {
    cwd,
    record: (line: string) => profpipe(["record", ...line.split(" ")], { cwd }),
    textOf: (name: string) => readFileSync(join(cwd, name), "utf8"),
    files: (name: string) => readdirSync(join(cwd, name)).sort(),
    isReadable: (name: string) => profpipe(["info", name], { cwd }).status === 0,
  };
}

it.each([
  "-o app.js -- node app",
  "-o link -- node app",
  "-o package.json --allocations -- node app",
  "-o app.js -- julia other.jl",
  "-o totals.csv -- node app",
])("refuses `%s` before the program runs", (line) => {
  const { cwd, record, textOf } = project(`console.log("ran")`, { "totals.csv": "12 a,b,3\n" });
  symlinkSync("app.js", join(cwd, "link"));
  const name = line.split(" ")[1];
  const before = textOf(name);
  const { status, stdout, stderr } = record(line);
  expect([status, stdout, textOf(name)]).toEqual([2, "", before]);
  expect(stderr).toContain("is no capture");
});

it.each([
  "examples/captures/profile.out",
  "packages/importers/hashlink/fixtures/thread-names.hlprofile.dump",
  "/dev/null",
])("replaces a copy of %s, and then its own captures", (older) => {
  const { cwd, record, textOf } = project("", { out: "" });
  if (older !== "/dev/null") copyFileSync(join(root, older), join(cwd, "out"));
  expect(record("-o out --allocations --sample-bytes 64 -- node app").status).toBe(0);
  expect(textOf("out")).toMatch(/^\{"head"/);
  expect(record("-o out -- node app").status).toBe(0);
  expect(textOf("out")).toMatch(/^\{"nodes"/);
});

it.each([
  ["removes its folder", `fs.rmSync("dist", { recursive: true })`, "dist/p.cpuprofile"],
  [
    "puts a file in its folder's place",
    `fs.rmSync("dist", { recursive: true }); fs.writeFileSync("dist", "x")`,
    "p-2.cpuprofile",
  ],
  [
    "removes the current folder",
    `fs.rmSync(process.cwd(), { recursive: true })`,
    "dist/p.cpuprofile",
  ],
])("keeps the capture of a program that %s", (_, program, name) => {
  const { record, isReadable } = project(program, { "dist/old.js": "" });
  const { status, stderr } = record("-o dist/p.cpuprofile -- node app");
  expect([status, isReadable(name)], stderr).toEqual([0, true]);
  expect(stderr).toContain(name);
});

it("keeps both the capture and a file that the program writes under its name", () => {
  const { record, textOf, isReadable } = project(`fs.writeFileSync("p.cpuprofile", "mine")`);
  expect(record("-o p.cpuprofile -- node app").stderr).toContain("written by something else");
  expect([textOf("p.cpuprofile"), isReadable("p-2.cpuprofile")]).toEqual(["mine", true]);
});

it("lets an unrecordable program succeed, unless an older capture could pass for its own", () => {
  const cwd = folderWith(scratch, { "app.js": "console.log('ran')" });
  const flag = process.allowedNodeEnvironmentFlags.has("--permission") ? "" : "experimental-";
  const restricted = [`--${flag}permission`, "--allow-fs-read=*"];
  const runs = [restricted, [], restricted].map((flags) =>
    profpipe(["record", "--", process.execPath, ...flags, "app.js"], { cwd }),
  );
  expect(runs.map(({ status, stdout }) => `${status} ${stdout}`)).toEqual([
    "0 ran\n",
    "0 ran\n",
    "2 ran\n",
  ]);
  expect(runs[2].stderr).toContain("is from an earlier run");
});

it("keeps every run of a program that removes their folder", () => {
  const { record, files } = project(`fs.rmSync("dist", { recursive: true })`);
  expect(record("--runs 3 -o dist/runs -- node app").status).toBe(0);
  expect(files("dist/runs")).toEqual([1, 2, 3].map((run) => `run-${run}.cpuprofile`));
});

it("keeps heap dumps whose folder is removed, and replaces no file of the program", () => {
  const { record, files, textOf, isReadable } = project(`
    while (!fs.existsSync("dist/0001.heapsnapshot"));
    fs.rmSync("dist", { recursive: true });
    fs.mkdirSync("dist");
    fs.writeFileSync("dist/0002.heapsnapshot", "mine");`);
  record("--heap -o dist -- node app");
  expect(files("dist")).toEqual([1, 2, 3].map((number) => `000${number}.heapsnapshot`));
  expect(textOf("dist/0002.heapsnapshot")).toBe("mine");
  expect(isReadable("dist/0001.heapsnapshot")).toBe(true);
});

it("takes no heap dump without --heap", async () => {
  const { cwd, record, files } = project("console.log(process.pid); setInterval(() => {}, 1000)");
  const server = startRecording(["-o", "server", "node", "--inspect-port=0", "app"], { cwd });
  const pid = await server.nextPid();
  for (const line of [`--pid ${pid} --every 2s --duration 1s`, "--every 2s -- node -e 0"]) {
    expect(record(line)).toMatchObject({ status: 2, stderr: expect.stringContaining("--heap") });
  }
  expect(record(`--pid ${pid} --duration 1s -o app.js`).stderr).toContain("is no capture");
  expect(files(".")).toEqual(["app.js", "package.json"]);
});
