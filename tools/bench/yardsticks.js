import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { formatValue } from "@profpipe/core";
import { CONVERSIONS, commandOf, OUTPUT } from "./commands.js";
import { pprofInput } from "./peers.js";

/** The size of what a conversion wrote, and how long it takes only to write as much. */
function describeOutput() {
  const bytes = readFileSync(OUTPUT);
  rmSync(OUTPUT);
  const start = performance.now();
  writeFileSync(OUTPUT, bytes);
  const seconds = (performance.now() - start) / 1000;
  return ` | ${formatValue(bytes.length, "bytes")}, ${seconds.toFixed(2)} s to write`;
}

const against = (yardstick, input) => (name, line) => ({
  name,
  input,
  ours: (files) => commandOf(line, files),
  peer: (files) => commandOf(yardstick, files),
  peerName: yardstick.split(" ")[0],
});

async function manyStacks(flags, inputs) {
  const file = await pprofInput(flags, inputs);
  return [file, file];
}
const twoRuns = (shape, size) => (_flags, inputs) =>
  Promise.all([0, 1].map((run) => inputs.shapedStacks(shape, size, run)));

const timed = (idleShare) => async (_flags, inputs) => [await inputs.timed(5_000_000, idleShare)];
const withFrees = async (_flags, inputs) => [await inputs.exactLog(10_000_000)];
const mapped = async (_flags, inputs) => [await inputs.mapped()];

const stacks = against("top A", manyStacks);
const [shared, deep] = [twoRuns("shared", 20_000), twoRuns("chain", 30_000)];

/** One of our commands against a simpler one on the same input. */
export const YARDSTICK_CONTESTS = [
  stacks("stacks-tree", "tree A"),
  stacks("stacks-inverted", "tree A --inverted"),
  stacks("stacks-check", "check A --max 1e18"),
  stacks("stacks-baseline", "check B --baseline A"),
  ...Object.entries(CONVERSIONS).map(([format, line]) => ({
    ...stacks(`stacks-convert-${format}`, line),
    note: describeOutput,
  })),
  against("diff A B", shared)("shared-diff-inverted", "diff A B --inverted"),
  against("top A", shared)("shared-tree-inverted", "tree A --inverted --max-depth 3"),
  against("tree A", deep)("deep-tree-inverted", "tree A --inverted"),
  against("tree A", deep)("deep-tree-flat", "tree A --recursion flat"),
  against("diff A B", deep)("deep-diff-inverted", "diff A B --inverted"),
  against("top A", timed(0.7))("timeline-idle", "timeline A"),
  against("top A", timed(0))("timeline-busy", "timeline A"),
  against("top A", withFrees)("at-peak", "top A --at peak"),
  {
    ...against("top A --no-source-maps", mapped)("source-maps", "top A --source-maps"),
    agree(_, ours) {
      if (!ours.includes("typescript.js")) throw new Error("nothing was mapped");
    },
  },
];
