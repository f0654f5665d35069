import assert from "node:assert/strict";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { formatValue } from "@profpipe/core";
import { juliaScript } from "@profpipe/importer-julia";
import { jsonOf, measure, profpipe } from "./measure.js";

/** What saving a capture adds to Julia's own `fetch`. It needs `julia` on the path. */
export function juliaCapture(_inputs, runs) {
  const folder = mkdtempSync(join(tmpdir(), "profpipe-bench-"));
  const file = join(folder, "allocs.jlprofile");
  const script = join(import.meta.dirname, "julia-capture.jl");
  const rounds = Array.from({ length: runs }, () => {
    const { stdout } = measure(["julia", script, fileURLToPath(juliaScript), file]);
    const [count, frames, fetching, saving] = JSON.parse(stdout);
    assert.equal(jsonOf(profpipe("top", file, "--metric", "count")).total, count);
    return { count, frames, fetching, saving, share: saving / fetching };
  });
  const { count, frames, fetching, saving, share } = rounds.sort((a, b) => a.share - b.share)[
    runs >> 1
  ];
  const size = formatValue(statSync(file).size, "bytes");
  rmSync(folder, { recursive: true });
  return (
    `${count} allocations of ${Math.round(frames / count)} frames: fetch ${fetching.toPrecision(3)} s, ` +
    `save ${saving.toPrecision(3)} s (${Math.round(100 * share)}%), ${size}`
  );
}
