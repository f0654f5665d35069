import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launchBrowser } from "../support/browser.js";
import { profpipe, profpipeJson } from "../support/cli.js";
import { jsonOf, root, scratchFolder } from "../support/paths.js";

const folder = scratchFolder();

function sumBy(pairs) {
  const sums = {};
  for (const [key, value] of pairs) sums[key] = (sums[key] ?? 0) + value;
  return sums;
}

const SPIN = `function spin() {
  let sum = 0;
  for (let i = 0; i < 2e8; i++) sum += i % 7;
  return sum;
}`;

test("a trace of Chromium has the samples of its page and its worker", async () => {
  const path = join(folder, "browser.json");
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    await browser.startTracing(page, { path });
    await page.addScriptTag({ content: SPIN });
    await page.evaluate(`new Promise((done) => {
      const worker = new Worker(URL.createObjectURL(new Blob([spin + "; postMessage(spin())"])));
      worker.onmessage = () => done(spin());
    })`);
    await browser.stopTracing();
  } finally {
    await browser.close();
  }

  const chunks = jsonOf(path).traceEvents.filter(({ name }) => name === "ProfileChunk");
  const each = (key) =>
    chunks.flatMap(({ pid, id, args }) =>
      (args.data?.cpuProfile?.[key] ?? []).map((item) => [`${pid} ${id}`, item]),
    );
  const names = new Map(
    each("nodes").map(([profile, node]) => [`${profile} ${node.id}`, node.callFrame.functionName]),
  );
  const expected = sumBy(
    each("samples").map(([profile, id]) => [names.get(`${profile} ${id}`), 1]),
  );
  const top = (...flags) =>
    profpipeJson(["top", path, "--metric", "samples", ...flags]).rows.filter(
      ({ self }) => self > 0,
    );

  expect(sumBy(top().map(({ name, self }) => [name, self]))).toEqual(expected);
  expect(
    top("--focus", "^spin$", "--by", "thread")
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["CrRendererMain", "DedicatedWorker thread"]);
  expect(top("--focus", "^spin$", "--by", "line")[0]).toMatchObject({ name: "spin", line: 3 });
});

test("a trace of Chromium's events, which ends amid some, can be checked", async () => {
  const path = join(folder, "events.json");
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    await browser.startTracing(page, { path, categories: ["toplevel", "blink.user_timing"] });
    await page.evaluate(`performance.measure("so far")`);
    await browser.stopTracing();
  } finally {
    await browser.close();
  }
  expect(profpipe(["check", path, "--max", "3600s"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("asynchronous event(s) are left out"),
  });
});

test.each(["node-oldest", "node-current"])("a trace of %s, which waits, can be checked", (node) => {
  const path = join(folder, `${node}.json`);
  const flags = ["--trace-events-enabled", "--trace-event-file-pattern", path];
  execFileSync(node, [...flags, "-e", "setTimeout(() => process.exit(), 1)"]);
  expect(profpipe(["check", path, "--max", "3600s"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("asynchronous event(s) are left out"),
  });
});

const COSTLY_CALL = `const { pbkdf2Sync } = require("node:crypto");
function handler() {
  let sum = 0;
  for (let i = 0; i < 1e5; i++) sum += i % 7;
  const key = pbkdf2Sync("pw", "salt", 200000, 32, "sha512");
  return sum + key.length;
}
for (let i = 0; i < 4; i++) handler();
`;

test.each(["node-oldest", "node-current"])("source marks a costly call on %s", (node) => {
  writeFileSync(join(folder, "call.cjs"), COSTLY_CALL);
  const options = { cwd: folder };
  execFileSync(node, ["--cpu-prof", "--cpu-prof-name=call.cpuprofile", "call.cjs"], options);
  const args = ["source", "call.cpuprofile", "^handler$"];
  expect(profpipe(args, options).stdout).toMatch(/inferred +> 5 /);
  const callees = profpipeJson(["top", "call.cpuprofile", "--focus", "^handler$"], options).rows;
  expect(profpipeJson(args, options).rows.find(({ line }) => line === 5).inferred).toBe(
    callees.find(({ name }) => name === "pbkdf2Sync").total,
  );
});

test("a trace of tsc has the time of each phase and file", () => {
  writeFileSync(
    join(folder, "main.ts"),
    "export const sizes = Object.keys(Math).map((name) => name.length);",
  );
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "main.ts", "--lib", "es2020", "--generateTrace", "."], {
    cwd: folder,
  });
  const path = join(folder, "trace.json");

  // No begin event has another of its name inside it, so ends less begins is their time.
  const marks = jsonOf(path).filter(({ ph }) => ph === "B" || ph === "E");
  const expected = sumBy(marks.map(({ name, ph, ts }) => [name, ph === "B" ? -ts : ts]));
  const { rows, captures } = profpipeJson(["top", path]);
  expect(Object.keys(expected)).toEqual(
    expect.arrayContaining(["createProgram", "checkSourceFile", "emit"]),
  );
  for (const [name, microseconds] of Object.entries(expected)) {
    expect(rows.find((row) => row.name === name).total / 1000, name).toBeCloseTo(microseconds, 0);
  }
  expect(captures[0].warnings).toEqual([]);
  const byFile = profpipeJson(["top", path, "--event-args", "path"]).rows;
  expect(byFile).toContainEqual(
    expect.objectContaining({ name: expect.stringMatching(/^checkSourceFile .*main\.ts$/) }),
  );
});
