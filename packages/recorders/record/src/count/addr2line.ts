// Valgrind reads no symbols from a program without initialised data, such as a small one of Zig's.
import { spawnSync } from "node:child_process";
import type { FrameInit } from "@profpipe/core";
import type { Part, Symbolizer } from "@profpipe/importer-callgrind";
import { pathOf } from "./program-path.js";

/** Names what binutils can of the code that Valgrind could not. */
export function symbolizerOf({ header, places }: Part): Symbolizer | undefined {
  const unnamed = places.filter(({ address }) => address > 0);
  const program = unnamed.length > 0 && pathOf(header.get("cmd")?.split(" ")[0] ?? "");
  if (!program) return undefined;
  const addresses = new Set(
    unnamed.flatMap(({ address, routine, callee = routine }) => [
      address,
      ...[routine, callee].map(({ name }) => parseInt(name) || address),
    ]),
  );
  const input = [...addresses].map((address) => address.toString(16)).join("\n");
  const args = ["--addresses", "--functions", "--inlines", "--demangle", "--exe", program];
  const { stdout } = spawnSync("addr2line", args, { input, encoding: "utf8", maxBuffer: Infinity });

  const frames = new Map<number, FrameInit>();
  for (const block of (stdout ?? "").split(/^(?=0x)/m)) {
    // Of inlined functions, the outermost comes last.
    const lines = block.trimEnd().split("\n");
    const [name = "??", place = ""] = lines.slice(1).slice(-2);
    const [, file = "", line = 0] = /^([^?].*):(\d+)/.exec(place) ?? [];
    if (name !== "??") frames.set(Number(lines[0]), { func: { name, file }, line: Number(line) });
  }
  return (entry, address) => {
    const [outer, here] = [entry, address].map((each) => frames.get(each));
    if (!outer) return [];
    return here?.func.name === outer.func.name
      ? [{ ...outer, line: here.line }]
      : [outer, ...(here ? [here] : [])];
  };
}
