import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { profpipe } from "../support/cli.js";
import { capturesNamed } from "../support/named-captures.js";
import { scratchFolder } from "../support/paths.js";

const folder = scratchFolder();

/** Names that every object has, each with an ordinary twin of its length that sorts next to it. */
const TWINS = [
  ["__proto__", "__protq__"],
  ["constructor", "constructos"],
];

const COMMANDS = {
  stacks: [
    "summary A",
    "top A --by NAME --where NAME=NAME --json",
    "tree A --metric NAME --label-root NAME --to markdown",
    "diff A B --by function,NAME --json",
    "check B --baseline A --max-growth 900% --max NAME=9",
    ...["pprof", "speedscope", "folded", "html"].map((format) => `convert A --to ${format}`),
  ],
  allocations: ["info A --json", "top A --by type,line", "top A --style hashlink"],
  ledger: ["ledger A --section NAME --json"],
  heap: ["top A --style heapstat", "retained A --by category", "why A NAME", "leaks A B --json"],
};

function outputOf(command: string, kind: string, name: string) {
  const cwd = join(folder, name);
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, "A"), capturesNamed(name, 1)[kind]);
  writeFileSync(join(cwd, "B"), capturesNamed(name, 3)[kind]);
  const args = command.replaceAll("NAME", name).split(" ");
  const { status, stderr } = profpipe([...args, "-o", "out"], { cwd });
  expect(status, stderr).toBe(0);
  const bytes = readFileSync(join(cwd, "out"));
  // Markdown escapes underscores.
  return (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString("latin1").replaceAll("\\_", "_");
}

describe.each(TWINS)("%s is only a name", (name, twin) => {
  const cases = Object.entries(COMMANDS).flatMap(([kind, all]) => all.map((each) => [each, kind]));

  it.each(cases)("to %s, on %s", (command, kind) => {
    const ordinary = outputOf(command, kind, twin);
    expect(ordinary).toContain(twin);
    expect(outputOf(command, kind, name)).toBe(ordinary.replaceAll(twin, name));
  });
});
