// Vitest's global set-up, so that the packages are packed once for all test files.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup({ provide, config }) {
  const folder = mkdtempSync(join(tmpdir(), "profpipe-test-"));
  execFileSync(process.execPath, ["tools/packaging/pack.js", folder], { cwd: config.root });
  provide("tarballs", folder);
  return () => rmSync(folder, { recursive: true });
}
