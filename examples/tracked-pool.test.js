import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";

it("shows the 100 leaked bullets, and who acquired them", () => {
  const script = join(import.meta.dirname, "tracked-pool.js");
  const output = execFileSync(process.execPath, [script], { encoding: "utf8" });
  expect(output).toMatch(/^ *6\.25 KiB +100 .* Bullet\n +0 +0 .* Spark$/m);
  expect(output).toMatch(/fire +.*tracked-pool\.js:\d+/);
});
