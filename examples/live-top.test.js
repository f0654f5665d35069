import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";

it("prints a table for each second, with the hot function in it, and then ends", () => {
  const script = join(import.meta.dirname, "live-top.js");
  const output = execFileSync(process.execPath, [script, "2"], { encoding: "utf8" });
  expect(output.match(/% +countPrimes +.*live-top\.js:\d+/g).length).toBeGreaterThan(1);
  expect(output).not.toContain("(idle)");
});
