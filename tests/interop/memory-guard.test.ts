// Each release of V8 sets another part of its limit aside for young objects.
import { spawnSync } from "node:child_process";
import { beforeAll, describe, expect, it } from "vitest";
import { HEAP_SHAPES, STACK_SHAPES } from "../../tools/bench/inputs/shapes.js";
import { bin } from "../support/cli.js";
import { scratchFolder, writerIn } from "../support/paths.js";
import { tool } from "../support/tools.js";

const write = writerIn(scratchFolder());
let heap: string;
beforeAll(() => void (heap = write("heap", [...HEAP_SHAPES.wide(300_000, 0)].join(""))));

describe.each(["node-oldest", "node-current"])("on %s", (node) => {
  it.each([
    ["NODE_OPTIONS", "--max-old-space-size=64", []],
    ["a flag, which wins", "--max-old-space-size=4096", ["--max_old_space_size=64"]],
  ])("running out of memory is our message, with the limit in %s", (_, NODE_OPTIONS, flags) => {
    const { status, stderr } = spawnSync(tool(node), [...flags, bin, "retained", heap, "--json"], {
      env: { ...process.env, NODE_OPTIONS },
      encoding: "utf8",
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining("more than the 64 MiB")]);
  });

  it.each([
    [3000, 0, "Added 1"],
    [9000, 2, "more than the 100 MiB"],
  ])("store add of a recursion %i deep ends with the status %i", (depth, expected, message) => {
    const profile = write("chain", [...STACK_SHAPES.chain(depth, 0)].join(""));
    const args = ["--max-old-space-size=100", bin, "store", "add", `${profile}.${node}`, profile];
    const { status, stdout, stderr } = spawnSync(tool(node), args, { encoding: "utf8" });
    expect([status, stdout + stderr]).toEqual([expected, expect.stringContaining(message)]);
  });
});
