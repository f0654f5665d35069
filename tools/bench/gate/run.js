// How often `check` cries wolf on real programs, and how often it catches a real 10%.
//
//   node tools/bench/gate/run.js [CASE...] [--trials N] [--folder DIR]
//
// The captures are kept in the folder, and only those that are missing are recorded.
import { spawn, spawnSync } from "node:child_process";
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../../build/workspace.js";
import { jsonOf, measure, profpipe } from "../measure.js";

const RUNS = 6;
const POOLED = 4;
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

/** The runs of several trials in one folder, as if they were one longer trial. */
function pool(trials, folder) {
  rmSync(folder, { recursive: true, force: true });
  for (const side of SIDES) {
    mkdirSync(join(folder, side), { recursive: true });
    const files = trials.flatMap((trial) =>
      readdirSync(join(trial, side)).map((name) => join(trial, side, name)),
    );
    files.forEach((file, run) => linkSync(file, join(folder, side, `${run}`)));
  }
  return folder;
}

function judgeTrial({ filters = [] }, folder, side) {
  const [before, after] = [join(folder, "before"), join(folder, side)];
  function check(...args) {
    const [node, ...rest] = profpipe("check", ...args, ...filters, "--max-growth", "5%", "--json");
    return JSON.parse(spawnSync(node, rest, { encoding: "utf8" }).stdout);
  }
  const runs = ["--runs", after, "--baseline", before];
  const [{ result, contributors, noise, before: total }] = check(...runs).rows;
  const { rows } = jsonOf(profpipe("diff", "--runs", before, after, ...filters));
  return {
    noise: noise / total,
    "one capture fails": !check(join(after, "0"), "--baseline", join(before, "0")).passed,
    "--runs fails": result === "fail",
    "with the cause first": result === "fail" && contributors[0].name === "planted",
    inconclusive: result === "inconclusive",
    "--each-row fails": !check(...runs, "--each-row", "--min-delta", `${Math.round(total / 20)}`)
      .passed,
    "diff marks a row": rows.some(({ significant }) => significant),
    "diff has the cause first": rows[0].significant && rows[0].name === "planted",
  };
}

const percent = (share) => `${(100 * share).toFixed(1)}%`;

function tally(spec, trials, side) {
  const outcomes = trials.map((trial) => judgeTrial(spec, trial, side));
  const noises = outcomes.map(({ noise }) => noise).sort((a, b) => a - b);
  const counts = Object.keys(outcomes[0]).map((key) => [
    key,
    outcomes.filter((each) => each[key]).length,
  ]);
  return {
    trials: trials.length,
    ...Object.fromEntries(counts),
    noise: percent(noises[noises.length >> 1]),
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

  const pooled = Array.from({ length: Math.floor(trials.length / POOLED) }, (_, i) =>
    pool(trials.slice(i * POOLED, (i + 1) * POOLED), join(folder, `pooled-${i}`)),
  );
  console.log(
    `${name}: planted ${percent(plantedShare(trials.map((trial) => join(trial, "slower"))))}`,
  );
  for (const [runs, each] of [
    [RUNS, trials],
    [RUNS * POOLED, pooled],
  ].filter(([, each]) => each.length > 0)) {
    for (const side of SIDES.slice(1))
      console.log(`${runs} runs, ${side}:`, tally(spec, each, side));
  }
}
