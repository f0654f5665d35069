import { execFileSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import * as esbuild from "esbuild";
import * as vite from "vite";
import { beforeAll, describe, expect, test } from "vitest";
import webpack from "webpack";
import { profpipe, profpipeJson } from "../support/cli.js";
import { root, scratchFolder, textOf } from "../support/paths.js";
import { tool } from "../support/tools.js";

const scratch = realpathSync(scratchFolder());
const cwd = join(scratch, "my service");
cpSync(join(import.meta.dirname, "fixtures/service"), cwd, { recursive: true });
symlinkSync(join(root, "node_modules"), join(cwd, "node_modules"));
writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
const compilerOptions = {
  target: "es2022",
  module: "esnext",
  rootDir: "src",
  sourceMap: true,
  noCheck: true,
};
writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["src"] }));

const orders = textOf(join(cwd, "src/orders.ts")).split("\n");
const lineOf = (text) => orders.findIndex((line) => line.includes(text)) + 1;
const placeOf = (name, head) => ({
  name,
  file: expect.stringMatching(/src\/orders\.ts$/),
  line: lineOf(head),
});
const PLANTED = placeOf("findDuplicates", "function findDuplicates");

const entry = join(cwd, "src/server.ts");
/** Each builds into a folder, and gives the script to run. */
const BUILDERS = {
  async esbuild(folder, minify, sourcemap = true) {
    const outfile = join(folder, "server.cjs");
    await esbuild.build({
      entryPoints: [entry],
      outfile,
      bundle: true,
      platform: "node",
      minify,
      sourcemap,
    });
    return outfile;
  },
  async vite(outDir, minify) {
    const build = { ssr: entry, outDir, minify, sourcemap: true };
    await vite.build({
      root: cwd,
      configFile: false,
      logLevel: "error",
      ssr: { noExternal: true },
      build,
    });
    return join(outDir, "server.js");
  },
  async webpack(path, minimize) {
    const stats = await promisify(webpack)({
      context: cwd,
      entry,
      mode: "production",
      target: "node",
      devtool: "source-map",
      optimization: { minimize },
      resolve: { extensionAlias: { ".js": [".ts", ".js"] } },
      module: { rules: [{ test: /\.ts$/, loader: "ts-loader", options: { transpileOnly: true } }] },
      output: { path, filename: "server.cjs" },
    });
    expect(stats.toJson().errors).toEqual([]);
    return join(path, "server.cjs");
  },
  async tsc(folder) {
    execFileSync(
      process.execPath,
      [join(root, "node_modules/typescript/bin/tsc"), "--outDir", folder],
      { cwd },
    );
    return join(folder, "server.js");
  },
};

let captures = 0;
function profile(args, { node = process.execPath, env = process.env } = {}) {
  const folder = join(scratch, `capture-${captures++}`);
  execFileSync(node, ["--cpu-prof", "--cpu-prof-dir", folder, ...args], { cwd, env });
  // Thread 0 is the main one.
  return join(
    folder,
    readdirSync(folder).find((name) => /\.0\.\d+\.cpuprofile$/.test(name)),
  );
}
const json = (...args) => profpipeJson(args, { cwd });

describe.each([
  ["esbuild", true],
  ["esbuild", false],
  ["vite", true],
  ["vite", false],
  ["webpack", true],
  ["webpack", false],
  ["tsc", false],
])("built by %s, minified: %s", (builder, minify) => {
  let script;
  let capture;
  beforeAll(async () => {
    script = await BUILDERS[builder](join(cwd, `${builder}-${minify}`), minify);
    capture = profile([script]);
  });

  test("the top row is the planted function, unless maps are turned off", () => {
    const plain = profpipe(["top", capture, "--no-source-maps", "--json"], { cwd });
    expect(plain.stdout).not.toContain("orders.ts");

    const mapped = profpipe(["top", capture, "--busy", "--json"], { cwd });
    expect(mapped.stderr).not.toContain("is not mapped");
    expect(JSON.parse(mapped.stdout).rows[0]).toMatchObject(PLANTED);
    expect(json("top", capture, "--source-maps").total).toBe(JSON.parse(plain.stdout).total);
  });

  test("--own leaves the bundled dependencies out", () => {
    const isInAjv = ({ file, self }) => self > 0 && file.includes("node_modules/ajv/");
    expect(json("top", capture, "--source-maps").rows.some(isInAjv)).toBe(true);
    expect(json("top", capture, "--source-maps", "--own").rows.some(isInAjv)).toBe(false);
  });

  test(
    minify ? "source shows the function, and marks no line" : "source marks the planted line",
    () => {
      const { stdout } = profpipe(["source", capture, "-n", "1"], { cwd });
      expect(stdout).toContain("// planted");
      expect(stdout.match(/^.*% {2}> .*/gm)).toEqual(
        minify ? null : [expect.stringContaining("// planted")],
      );
    },
  );

  test("a closure in a heap path has its original name and line", () => {
    const snapshot = join(scratch, `${builder}-${minify}.heapsnapshot`);
    execFileSync(process.execPath, [script, snapshot]);
    const { rows } = json("why", snapshot, "onOrder", "--source-maps");
    expect(rows[0]).toMatchObject({
      count: 4,
      path: expect.stringContaining(`onOrder (orders.ts:${lineOf("onOrder")})`),
    });
  });
});

test("an allocation profile is mapped, from an inline map", async () => {
  const script = await BUILDERS.esbuild(join(cwd, "inline"), true, "inline");
  const capture = join(scratch, "service.heapprofile");
  expect(
    profpipe(["record", "--allocations", "-o", capture, "--", process.execPath, script]).status,
  ).toBe(0);
  const { rows } = json(
    "top",
    capture,
    "--source-maps",
    "--sort",
    "total",
    "--show",
    "orders\\.ts",
  );
  expect(rows.find(({ file }) => file)).toMatchObject(placeOf("copyOrders", "const copyOrders"));
});

test("a current Node.js, a project that has moved, and a browser's URLs", async () => {
  const capture = profile([await BUILDERS.esbuild(join(cwd, "dist"), false)], {
    node: tool("node-current"),
  });
  const text = readFileSync(capture, "utf8");
  const moved = join(scratch, "moved");
  cpSync(join(cwd, "dist"), join(moved, "build/dist"), { recursive: true });
  for (const start of ["file:///srv/release", "https://shop.invalid"]) {
    writeFileSync(capture, text.replace(/file:\/\/[^"]*my( |%20)service/g, start));
    const { rows } = profpipeJson(["source", capture, "--source-root", moved]);
    expect(rows.reduce((a, b) => (b.self > a.self ? b : a))).toMatchObject({
      ...placeOf(PLANTED.name, "// planted"),
      text: orders[lineOf("// planted") - 1],
    });
  }
});

test("a bundle that was rebuilt is not mapped, and passes no check", async () => {
  const script = await BUILDERS.esbuild(join(cwd, "rebuilt"), true);
  const capture = profile([script]);
  await esbuild.build({
    entryPoints: [entry],
    outfile: script,
    bundle: true,
    platform: "node",
    minify: true,
    sourcemap: true,
    banner: { js: "// 2.0" },
  });
  const { stdout, stderr } = profpipe(["top", capture, "--source-maps", "--json"], { cwd });
  expect(stderr).toMatch(/server\.cjs is not mapped.*stale/);
  expect(JSON.parse(stdout).rows).toEqual(json("top", capture, "--no-source-maps").rows);
  expect(profpipe(["check", capture, "--source-maps", "--max", "1min"], { cwd }).status).toBe(2);
  const against = ["--baseline", capture, "--max-growth", "900%", "--source-maps"];
  expect(profpipe(["check", profile([script]), ...against], { cwd }).status).toBe(2);
});

describe.each(["module", "commonjs"])("under tsx, as %s", (type) => {
  const temporary = join(scratch, `tmp-${type}`);
  const env = { ...process.env, TMPDIR: temporary };
  let capture;
  beforeAll(() => {
    mkdirSync(temporary);
    cpSync(join(cwd, "src"), join(cwd, type, "src"), { recursive: true });
    writeFileSync(join(cwd, type, "package.json"), JSON.stringify({ type }));
    capture = profile(["--import", "tsx", `${type}/src/server.ts`], { env });
  });

  test("the top row is the planted function", () => {
    const { rows } = profpipeJson(
      ["top", capture, "--source-maps", "--busy", "--ignore", "^node:internal/modules/esm"],
      { cwd, env },
    );
    expect(rows[0]).toMatchObject(PLANTED);
    expect(rows).toContainEqual(expect.objectContaining(placeOf("copyOrders", "const copyOrders")));
  });

  test("source finds that the files fit", () => {
    expect(profpipe(["source", capture, "findDuplicates"], { cwd, env })).toMatchObject({
      stdout: expect.stringContaining("// planted"),
      stderr: expect.not.stringContaining("orders.ts"),
    });
  });

  if (type === "commonjs")
    test("so it does when the getter of an export is sampled", () => {
      const reads = `import { subscribe } from "./orders";
      for (let i = 0; i < 5e7; i++) if (!subscribe) break;`;
      writeFileSync(join(cwd, type, "src/reads.ts"), reads);
      // The getter has under a hundredth of the loop's time, so it takes many samples to be sure of one.
      const flags = ["--cpu-prof-interval", "100", "--no-opt", "--import", "tsx"];
      const capture = profile([...flags, `${type}/src/reads.ts`], { env });
      const { stdout, stderr } = profpipe(["source", capture, "^subscribe$"], { cwd, env });
      expect([stdout.includes("orders.ts:1"), stderr.includes("does not fit")]).toEqual([
        true,
        false,
      ]);
    });

  test("without its cache, that is said", () => {
    const { stderr } = profpipe(["top", capture, "--source-maps"], {
      cwd,
      env: { ...env, TMPDIR: scratch },
    });
    expect(stderr).toMatch(/orders\.ts is not mapped: it was compiled as it ran/);
  });
});
