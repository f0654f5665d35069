import { formatLocation, framesOf, read } from "@profpipe/core";
import { julia, juliaScript } from "@profpipe/importer-julia";
import { hideInternal } from "@profpipe/operators";
import { flat } from "@profpipe/reducer-flat";
import { foldedTree } from "@profpipe/reducer-recursion";
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { identity, lastValueFrom, toArray } from "rxjs";
import { beforeAll, describe, expect, test } from "vitest";
import { root, scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const folder = scratchFolder();
const SLOW = 300_000;
const runJulia = (args: string[]) =>
  execFileSync(tool("julia"), ["--startup-file=no", ...args], { cwd: folder, encoding: "utf8" });

const captured = (name: string) => read(join(folder, `${name}.jlprofile`), julia());
const eventsOf = (name: string) => lastValueFrom(captured(name).pipe(toArray()));
const answer = (name: string) =>
  readFileSync(join(folder, `${name}.txt`), "utf8")
    .trimEnd()
    .split("\n");

const hex = (text: string) => Buffer.from(text).toString("hex");
const keyOf = (p) => [hex(p.name), hex(p.file), p.line, p.internal, p.inlined].join(",");
const treeLines = (node, level = 0) =>
  node.children
    .toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))
    .flatMap((child) => [
      [level, keyOf(child), child.total, child.self, child.flat, child.reentries].join(" "),
      ...treeLines(child, level + 1),
    ]);

describe("Profpipe.jl, against Julia's reducers in the same process", () => {
  let output: string;
  beforeAll(() => {
    const script = join(import.meta.dirname, "julia-answers.jl");
    output = runJulia(["--threads=2", script, fileURLToPath(juliaScript), folder]);
  }, SLOW);

  describe.each([
    ["allocs", "allocs"],
    ["fetched", "allocs"],
    ["cpu", "cpu"],
    ["retrieved", "cpu"],
  ])("%s", (name, kind) => {
    test.each([false, true])("flat, C=%s", async (C) => {
      const { rows } = await lastValueFrom(
        captured(name).pipe(C ? identity : hideInternal(), flat({ by: "frame" })),
      );
      const framed = rows.filter((row) => row.name !== "(none)");
      expect(framed.map((row) => `${keyOf(row)} ${row.total} ${row.self}`).sort()).toEqual(
        answer(`${kind}.rows.${C}`).sort(),
      );
    });

    test.each([
      ["flat", false],
      ["flat", true],
      ["flatc", false],
      ["flatc", true],
    ])("tree, recur=%s, C=%s", async (mode, internal) => {
      const { root } = await lastValueFrom(
        captured(name).pipe(foldedTree({ mode, internal, by: "frame" })),
      );
      expect(treeLines(root)).toEqual(answer(`${kind}.${mode}.${internal}`));
    });

    test("every record keeps its details, in order", async () => {
      const events = await eventsOf(name);
      // Julia tells only whether a thread sleeps.
      const asInJulia = (state) => (state === "sleeping" ? state : "running");
      const lines = events.map(({ type, bytes, labels: { task, thread, state } }) =>
        kind === "cpu" ? `${thread} ${task} ${asInJulia(state)}` : `${hex(type)} ${bytes} ${task}`,
      );
      expect(lines).toEqual(answer(`${kind}.records`));
      const { sampleRate, period } = events[0].origin;
      expect(kind === "cpu" ? period.value : sampleRate).toBe(kind === "cpu" ? 2_000_000 : 1);
    });
  });

  test("signatures and paths are those that Julia prints", async () => {
    const { rows } = await lastValueFrom(
      captured("allocs").pipe(hideInternal(), flat({ by: "frame" })),
    );
    const printed = answer("allocs.print").map((line) => line.replace(/ +/g, " ").trim());
    expect(rows.some((row) => formatLocation(row).startsWith("@Base/"))).toBe(true);
    for (const { total, self, displayPath, line, name, displayName = name } of rows) {
      expect(printed).toContain(
        `${total} ${self} ${displayPath} ${line > 0 ? line : "?"} ${displayName}`,
      );
    }
  });

  test("work that throws is saved, and its error passes on", async () => {
    expect(output).toBe("caught planned\n");
    expect((await eventsOf("threw")).map(({ type }) => type)).toContain("Vector{Float64}");
  });

  test.each([
    ["empty", "empty"],
    ["full", "buffer-full"],
  ])("the capture %s warns", async (name, code) => {
    const events = captured(name);
    await lastValueFrom(events.pipe(toArray()));
    expect(events.captures[0].warnings.map((warning) => warning.code)).toEqual([code]);
  });

  test("no draft is left behind", () => {
    expect(readdirSync(folder).filter((name) => name.endsWith(".tmp"))).toEqual([]);
  });
});

test("--track-allocation finds the line that allocates", async () => {
  const source = [
    "function hoard()",
    "",
    "    kept = Base.inferencebarrier(zeros(UInt8, 5_000_000))",
    "    return length(kept)::Int",
    "end",
    "hoard()",
  ];
  writeFileSync(join(folder, "tracked.jl"), source.join("\r\n"));
  runJulia(["--track-allocation=user", "tracked.jl"]);
  const mem = readdirSync(folder).find((name) => name.endsWith(".mem"));
  const { rows } = await lastValueFrom(read(join(folder, mem), julia()).pipe(flat()));
  expect(rows[0]).toMatchObject({
    name: source[2].trim(),
    file: join(folder, "tracked.jl"),
    line: 3,
  });
  expect(rows[0].self).toBeGreaterThanOrEqual(5_000_000);
});

test("a wall-time profile has only the task that works as running", { timeout: SLOW }, async () => {
  copyFileSync(juliaScript, join(folder, "Profpipe.jl"));
  copyFileSync(
    join(root, "tests/pipeline/fixtures/julia/walltime.jl"),
    join(folder, "walltime.jl"),
  );
  runJulia(["walltime.jl"]);
  const events = await eventsOf("wall");
  const statesIn = (name: string) =>
    events
      .filter(({ stack }) => framesOf(stack).some(({ func }) => func.name === name))
      .map(({ labels }) => labels.state);
  expect(new Set(statesIn("spin"))).toEqual(new Set(["running"]));
  // A task does run for a moment on its way into the wait, and out of it.
  const waiting = statesIn("take!");
  expect(waiting.filter((state) => state === "sleeping").length / waiting.length).toBeGreaterThan(
    0.98,
  );
});

test("Profpipe.jl keeps the mode of a file that it replaces", { timeout: SLOW }, () => {
  const path = join(folder, "mode.jlprofile");
  writeFileSync(path, "old");
  chmodSync(path, 0o660);
  runJulia(["--load", fileURLToPath(juliaScript), "--eval", 'Profpipe.save_cpu("mode.jlprofile")']);
  expect([readFileSync(path, "utf8"), statSync(path).mode & 0o777]).toEqual([
    expect.stringMatching(/^profpipe-julia/),
    0o660,
  ]);
});
