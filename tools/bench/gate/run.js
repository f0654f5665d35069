// How often `check` cries wolf on real programs, and how often it catches a real 10%.
//
//   node tools/bench/gate/run.js [CASE...] [--trials N] [--folder DIR]
//
// The captures are kept in the folder, and only those that are missing are recorded.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../../build/workspace.js";
import { jsonOf, measure, profpipe } from "../measure.js";

const RUNS = 6;
const GROWTH = 0.1;
const SIDES = ["before", "same", "slower"];

const here = (name) => join(import.meta.dirname, name);
const compiler = (steps, ...more) => [process.execPath, here("work.cjs"), `${steps}`, ...more];
const CASES = {
  "node-time": { command: compiler, steps: 15e6 },
  "node-time-busy": { command: compiler, steps: 15e6, loads: 2 },
  "node-bytes": {
    command: (steps) => compiler(steps, "allocations"),
    steps: 1e5,
    mode: ["--allocations"],
  },
  "julia-time": {
    command: (steps) => [process.env.JULIA ?? "julia", here("work.jl"), `${steps}`],
    steps: 35e6,
    // Julia inlines arithmetic, which would otherwise have the planted function's time.
    filters: ["--own", "toml_parser|work.jl"],
  },
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    trials: { type: "string", default: "20" },
    folder: { type: "string", default: join(root, "out/gate") },
  },
});

function record({ command, mode = [] }, steps, output) {
  if (!existsSync(output))
    measure(profpipe("record", ...mode, "-o", output, "--", ...command(steps)));
}

/** The planted function's weight, as a share of all the rest. */
function plantedShare(files) {
  const { total, rows } = jsonOf(profpipe("top", ...files, "--busy"));
  const planted = rows.find(({ name }) => name === "planted").total;
  return planted / (total - planted);
}

/** The steps that add a tenth on this machine. */
function calibrate(spec, folder) {
  const saved = join(folder, "steps");
  if (!existsSync(saved)) {
    const files = Array.from({ length: RUNS }, (_, run) => join(folder, `calibration-${run}`));
    for (const file of files) record(spec, spec.steps, file);
    writeFileSync(saved, `${Math.round((spec.steps * GROWTH) / plantedShare(files))}`);
  }
  return Number(readFileSync(saved, "utf8"));
}

/** The three sides take turns, and each round begins with another. */
function recordTrial(spec, steps, folder) {
  for (const side of SIDES) mkdirSync(join(folder, side), { recursive: true });
  for (let run = 0; run < RUNS; run++) {
    for (const turn of SIDES.keys()) {
      const side = SIDES[(run + turn) % SIDES.length];
      record(spec, side === "slower" ? steps : 0, join(folder, side, `${run}`));
    }
  }
}

function judgeTrial({ filters = [] }, folder, side) {
  const [before, after] = [join(folder, "before"), join(folder, side)];
  function check(...args) {
    const [node, ...rest] = profpipe("check", ...args, ...filters, "--max-growth", "5%", "--json");
    return JSON.parse(spawnSync(node, rest, { encoding: "utf8" }).stdout).rows[0];
  }
  const {
    result,
    contributors,
    noise,
    before: total,
  } = check("--runs", after, "--baseline", before);
  const { rows } = jsonOf(profpipe("diff", "--runs", before, after, ...filters));
  return {
    failed: result === "fail",
    inconclusive: result === "inconclusive",
    named: result === "fail" && contributors[0].name === "planted",
    marked: rows.some(({ significant }) => significant),
    found: rows[0].significant && rows[0].name === "planted",
    singleFailed: check(join(after, "0"), "--baseline", join(before, "0")).result === "fail",
    noise: noise / total,
  };
}

for (const name of positionals.length > 0 ? positionals : Object.keys(CASES)) {
  const spec = CASES[name];
  const folder = join(values.folder, name);
  mkdirSync(folder, { recursive: true });
  const trials = Array.from({ length: Number(values.trials) }, (_, i) => join(folder, `${i}`));
  const steps = calibrate(spec, folder);
  const loads = Array.from({ length: spec.loads ?? 0 }, (_, seed) =>
    spawn(process.execPath, [here("load.js"), `${seed}`]),
  );
  try {
    for (const trial of trials) recordTrial(spec, steps, trial);
  } finally {
    for (const load of loads) load.kill();
  }

  const [same, slower] = ["same", "slower"].map((side) =>
    trials.map((trial) => judgeTrial(spec, trial, side)),
  );
  const count = (outcomes, key) => outcomes.filter((outcome) => outcome[key]).length;
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const noise = same.map((outcome) => outcome.noise).sort((a, b) => a - b)[same.length >> 1];
  const planted = plantedShare(trials.map((trial) => join(trial, "slower")));
  console.log(
    `${name}: ${trials.length} trials, median noise ±${percent(noise)}\n` +
      `  unchanged: ${count(same, "failed")} fail, ${count(same, "inconclusive")} inconclusive, ` +
      `${count(same, "marked")} with a row marked; of single captures, ${count(same, "singleFailed")} fail\n` +
      `  ${percent(planted)} more: ${count(slower, "failed")} fail, ${count(slower, "named")} of them naming the cause first, ` +
      `${count(slower, "inconclusive")} inconclusive; diff has it first and real in ${count(slower, "found")}; ` +
      `of single captures, ${count(slower, "singleFailed")} fail`,
  );
}
