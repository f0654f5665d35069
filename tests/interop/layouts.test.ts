import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { profpipe } from "../support/cli.js";
import { scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

// The corpus has Julia's text at 1000 columns only. This has Julia cut awkward names to less.
const WIDTHS = [40, 80, 133, 400];
const LONG_PATH = `/nowhere/${"データ/résumé/".repeat(6)}model.jl`;

const frame = (func, file, line, more) => ({ func, file, line, from_c: false, ...more });
const deep = Array.from({ length: 70 }, (_, i) =>
  frame(`level${i}`, "/nowhere/deep.jl", 10 ** (i % 7)),
);
const stacks = [
  deep,
  [frame("ẋ̂_∇²_計算_🚀".repeat(9), LONG_PATH, 12), deep.at(-1)],
  [frame("push!", "./abstractarray.jl", 0, { package: "@Base", short_file: "abstractarray.jl" })],
  [frame("", "", -1, { from_c: true }), frame("main", "/nowhere/libc.so", -1, { from_c: true })],
];
const allocs = stacks.map((stacktrace, i) => ({ type: "Int64", size: 7 ** (3 * i), stacktrace }));

const quoted = JSON.stringify;
const frameLiteral = ({ func, file, line, from_c }) =>
  `StackTraces.StackFrame(Symbol(${quoted(func)}), Symbol(${quoted(file)}), ${line}, nothing, ${from_c}, false, 3)`;
const allocLiteral = ({ size, stacktrace }) =>
  `Allocs.Alloc(Int, [${stacktrace.map(frameLiteral)}], ${size}, C_NULL, 0)`;

const cwd = scratchFolder();

beforeAll(() => {
  writeFileSync(join(cwd, "allocs.json"), quoted({ sample_rate: 1, allocs }));
  writeFileSync(
    join(cwd, "print.jl"),
    `using Profile: Profile, Allocs
    results = Allocs.AllocResults([${allocs.map(allocLiteral)}])
    for width in [${WIDTHS}], format in (:flat, :tree)
        open("$format-$width.txt", "w") do io
            Profile.print(IOContext(io, :displaysize => (1000, width)), results; format, C = true)
        end
    end`,
  );
  execFileSync(tool("julia"), ["--startup-file=no", "print.jl"], { cwd });
}, 300_000);

it.each(WIDTHS)("cuts and pads as Julia does at %d columns", (width) => {
  for (const [command, format] of Object.entries({ top: "flat", tree: "tree" })) {
    const args = [command, "allocs.json", "--style", "julia", "--internal", "--width", `${width}`];
    expect(profpipe(args, { cwd }).stdout).toBe(
      readFileSync(join(cwd, `${format}-${width}.txt`), "utf8"),
    );
  }
});
