import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { bin, profpipe, profpipeJson } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";

const cwd = scratchFolder();
writeFileSync(join(cwd, "in.folded"), "main;parse 3\nmain 1\n");

let modules = 0;
function moduleOf(members) {
  const path = join(cwd, `plugin-${modules++}.mjs`);
  writeFileSync(path, `export default { apiVersion: 1, ${members} };`);
  return path;
}

const KEEP_ALL = "operator: () => (events) => events";

it("a saved baseline knows of a plugin's flag, and is not compared with a run without it", () => {
  const plugin = moduleOf(`name: "tidy", ${KEEP_ALL}`);
  const check = (...flags) =>
    profpipe(["check", "in.folded", "--plugin", plugin, ...flags], { cwd });
  expect(check("--tidy", "--save-baseline", "saved.json").status).toBe(0);
  expect(check("--tidy", "--baseline", "saved.json").status).toBe(0);
  expect(check("--baseline", "saved.json")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("has --tidy, but"),
  });
});

it.each([
  [
    `name: "odd", options: { limit: { type: "number", description: "" } }, ${KEEP_ALL}`,
    "top",
    "clashes with the flag --limit",
  ],
  [
    `name: "odd", options: { focus: { type: "string", description: "" } }, ${KEEP_ALL}`,
    "top",
    "clashes with the flag --focus",
  ],
  [
    'name: "odd", options: { from: { type: "string", description: "" } }, detect() {}, read() {}',
    "top",
    "clashes with the flag --from",
  ],
  [`name: "json", ${KEEP_ALL}`, "top", "clashes with the flag --json"],
  [
    'name: "odd", options: { format: { type: "string", description: "" } }, report() {}',
    "odd",
    "clashes with the flag --format",
  ],
  ['name: "record", report() {}', "top", 'the reducer "record" is taken'],
  ['name: "check", report() {}', "top", 'the name "check" is taken'],
])("refuses { %s }", (members, command, message) => {
  const outcome = profpipe([command, "in.folded", "--plugin", moduleOf(members)], { cwd });
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

it("a reducer's command takes --plugin anywhere, and has help", () => {
  const plugin = moduleOf(`name: "echo", description: "says its query",
    options: { word: { type: "string", repeatable: true, short: "w", description: "a word" } },
    report: (query, { events }) => new (events().constructor)((to) => {
      to.next({ kind: "table", origins: [], columns: [], rows: [{ words: query.word }] });
      to.complete();
    })`);
  const rows = [{ words: ["a", "b"] }];
  expect(
    profpipeJson(["--plugin", plugin, "echo", "in.folded", "-w", "a", "--word", "b"], { cwd }).rows,
  ).toEqual(rows);
  expect(
    profpipeJson(["echo", `--plugin=${plugin}`, "in.folded", "-w", "a", "-w", "b"], { cwd }).rows,
  ).toEqual(rows);
  expect(profpipe(["help", "echo", "--plugin", plugin]).stdout).toMatch(
    /says its query[^]*-w, --word[^]*--focus/,
  );
});

it.each([
  ["computes", 'writeSync(2, "busy"); for (;;);'],
  ["writes", 'yield new Uint8Array(9); writeSync(2, "busy"); for (;;) yield new Uint8Array(9);'],
])("Ctrl-C ends an export that never stops while it %s, and leaves no file", async (_, body) => {
  const plugin = moduleOf(`name: "endless", accepts: ["stacks"],
    async *export() { const { writeSync } = await import("node:fs"); ${body} }`);
  const folder = mkdtempSync(join(cwd, "out-"));
  const words = [
    "convert",
    "in.folded",
    "--plugin",
    plugin,
    "--to",
    "endless",
    "-o",
    join(folder, "x"),
  ];
  const child = spawn(process.execPath, [bin, ...words], {
    cwd,
    timeout: 60_000,
    killSignal: "SIGKILL",
  });
  await once(child.stderr, "data");
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  expect(readdirSync(folder)).toEqual([]);
});
