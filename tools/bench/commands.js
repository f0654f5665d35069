// Command lines as text, in which A and B are an earlier and a later input, and OUT a file to write.
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { profpipe } from "./measure.js";

export const OUTPUT = join(tmpdir(), `profpipe-bench-${process.pid}`);
process.on("exit", () => rmSync(OUTPUT, { force: true }));

export function commandOf(line, [A, B]) {
  return profpipe(...line.split(" ").map((word) => ({ A, B, OUT: OUTPUT })[word] ?? word));
}

export const CONVERSIONS = Object.fromEntries(
  ["html", "pprof", "speedscope", "folded"].map((to) => [to, `convert A --to ${to} -o OUT`]),
);
