import { spawnSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { profpipeJson } from "../support/cli.js";
import { root, scratchFolder } from "../support/paths.js";
import { tool } from "../support/tools.js";

const cwd = scratchFolder();

/** Builds and runs a program whose leaks are planted, and gives them as `top` sees them. */
function leaksOf(verb, program) {
  copyFileSync(join(root, "packages/importers/zig/fixtures/programs", program), join(cwd, program));
  const { stderr } = spawnSync(tool("zig"), [verb, program], { cwd, encoding: "utf8" });
  const { total, rows } = profpipeJson(["top", "-", "--own"], { input: stderr });
  const own = rows.filter(({ self }) => self > 0).map(({ name, self }) => [name, self]);
  return { total, own: Object.fromEntries(own) };
}

it("finds the leaks of a program", { timeout: 300_000 }, () => {
  // The list is charged to main: Zig places listOrders in array_list.zig, which is inlined there.
  const own = { copyName: 5, chain: 3, main: 1 };
  expect(leaksOf("run", "shop.zig")).toEqual({ total: 9, own });
});

it("finds the leaks of tests", { timeout: 300_000 }, () => {
  const own = { "test.add (twice) in a row": 2, "test.total: empty cart": 1 };
  expect(leaksOf("test", "cart_test.zig")).toEqual({ total: 3, own });
});
