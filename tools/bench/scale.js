import assert from "node:assert/strict";
import { rmSync, statSync } from "node:fs";
import { formatValue } from "@profpipe/core";
import { describe, describeRatio, jsonOf, measure, medians, profpipe } from "./measure.js";
import { LUAU_OBJECTS, PPROF_STACKS, V8_SESSIONS } from "./peers.js";

const sizeOf = (file) => formatValue(statSync(file).size, "bytes");

function tenfold(command, input) {
  return async (inputs, runs) => {
    const files = [await input(inputs, 1), await input(inputs, 10)];
    const [small, large] = medians(
      files.map((file) => profpipe(command, file)),
      runs,
    );
    return (
      `${sizeOf(files[0])}: ${describe(small)}; ${sizeOf(files[1])}: ${describe(large)}; ` +
      `time x${describeRatio(large, small)}, memory x${(large.mebibytes / small.mebibytes).toFixed(1)}`
    );
  };
}

const luau = (inputs, times) => inputs.luauHeap(LUAU_OBJECTS * times);

/** Runs on inputs too large for the peers. Each returns a line to print. */
export const SCALE_TRIALS = {
  "scale-luau-top": tenfold("top", luau),
  "scale-luau-retained": tenfold("retained", luau),
  "scale-v8-retained": tenfold("retained", (inputs, times) =>
    inputs.v8Snapshot(V8_SESSIONS * times),
  ),

  async "scale-objects"(inputs) {
    const file = await inputs.luauHeap(17_000_000);
    const result = measure(profpipe("retained", file, "--limit", "5", "--json"));
    const { count } = JSON.parse(result.stdout).reachable;
    assert.ok(count > 2 ** 24);
    return `retained on ${formatValue(count, "count")} objects (${sizeOf(file)}): ${describe(result)}`;
  },

  async "scale-export"(inputs) {
    const file = await inputs.pprof(PPROF_STACKS);
    const output = `${file}.folded`;
    const result = measure(profpipe("convert", file, "-o", output));
    const totalOf = (path) => jsonOf(profpipe("top", path, "--limit", "1")).total;
    const line = `${sizeOf(output)} of folded stacks: ${describe(result)}`;
    assert.ok(statSync(output).size > 2 ** 29);
    assert.equal(totalOf(output), totalOf(file));
    rmSync(output);
    return line;
  },

  async "scale-trace"(inputs) {
    const lines = [];
    for (const [what, tasks] of Object.entries({
      mixed: 50,
      "only events": Infinity,
      "only samples": 0,
    })) {
      const file = await inputs.chromeTrace(1e9, tasks);
      lines.push(`${what}: ${describe(measure(profpipe("top", file)))}`);
    }
    return `top on a trace of 1 GB; ${lines.join("; ")}`;
  },

  async "scale-julia"(inputs, runs) {
    const file = await inputs.juliaJson(2 ** 31);
    return `top on ${sizeOf(file)} of Julia JSON: ${describe(medians([profpipe("top", file)], runs)[0])}`;
  },
};
