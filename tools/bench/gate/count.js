// How often a counted `check` cries wolf beside two busy processes, and how often it catches 2%.
//
//   node tools/bench/gate/count.js [RUNTIME...] [--trials N] [--folder DIR]
//
// The captures are kept in the folder, and only those that are missing are recorded.
import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs, promisify } from "node:util";
import { from, lastValueFrom, mergeMap } from "rxjs";
import { root } from "../../build/workspace.js";
import { jsonOf, profpipe } from "../measure.js";

const GROWTH = 0.02;
const WORK = ["--where", "phase=work"];
const AT_ONCE = 4;

const here = (name) => join(import.meta.dirname, name);
/** The trials take a runtime's slowdowns in turn. `steps` is a first guess at the size of one. */
const RUNTIMES = {
  node: {
    command: (steps, kind = "time") => [
      process.execPath,
      here("work.cjs"),
      `${steps}`,
      kind,
      "small",
    ],
    slowdowns: [
      { cause: "planted", steps: 125_000 },
      { cause: "isListed", steps: 330, kind: "builtin" },
    ],
  },
  julia: {
    command: (steps) => [process.env.JULIA ?? "julia", here("work.jl"), `${steps}`, "30"],
    slowdowns: [{ cause: "planted", steps: 200_000 }],
  },
  zig: {
    builds: [["zig", "build-exe", here("work.zig"), "-OReleaseSafe", "-mcpu=x86_64_v3"]],
    command: (steps) => ["./work", `${steps}`],
    slowdowns: [{ cause: "work.planted", steps: 200_000 }],
  },
  luau: {
    command: (steps) => ["luau", here("work.luau"), "-a", `${steps}`],
    slowdowns: [{ cause: "planted", steps: 20_000 }],
  },
  // Valgrind stops at what HashLink's JIT makes of this program. It needs hl.h and libhl installed.
  hlc: {
    builds: [
      ["haxe", "-cp", here(""), "-main", "Work", "-hl", "c/work.c", "-D", "no-compilation"],
      ["cc", "-O2", "-fno-inline", "-Ic", "c/work.c", "-lhl", "-lm", "-o", "work"],
    ],
    command: (steps) => ["./work", `${steps}`],
    slowdowns: [{ cause: "Work_planted", steps: 200_000 }],
  },
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    trials: { type: "string", default: "20" },
    folder: { type: "string", default: join(root, "out/count") },
  },
});

const folder = resolve(values.folder);

async function record([output, command]) {
  const [program, ...args] = profpipe("record", "--count", "-o", output, "--", ...command);
  if (!existsSync(output)) await promisify(execFile)(program, args);
}

const recordAll = (runs) => lastValueFrom(from(runs).pipe(mergeMap(record, AT_ONCE)));

function check(before, after) {
  const flags = ["--baseline", before, ...WORK, "--max-growth", "1%", "--json"];
  const [program, ...args] = profpipe("check", after, ...flags);
  const { stdout, stderr, status } = spawnSync(program, args, { encoding: "utf8" });
  if (status > 1) throw new Error(stderr);
  const [{ value, before: base, contributors }] = JSON.parse(stdout).rows;
  const [first] = jsonOf(profpipe("diff", before, after, ...WORK)).rows;
  const firsts = [first?.name, contributors?.[0]?.name];
  return { fails: status === 1, growth: value / base - 1, firsts };
}

const percent = (share) => `${(100 * share).toPrecision(3)}%`;

function summary(checks, cause) {
  const growths = checks.map(({ growth }) => growth);
  const failed = checks.filter(({ fails }) => fails);
  return {
    trials: checks.length,
    growth: `${percent(Math.min(...growths))} to ${percent(Math.max(...growths))}`,
    fail: failed.length,
    "cause first": failed.filter(({ firsts }) => firsts.every((name) => name === cause)).length,
  };
}

for (const name of positionals.length > 0 ? positionals : Object.keys(RUNTIMES)) {
  const { builds = [], command, slowdowns } = RUNTIMES[name];
  const at = (file) => join(folder, name, file);
  mkdirSync(at(""), { recursive: true });
  process.chdir(at(""));
  for (const [program, ...args] of builds) execFileSync(program, args);
  await recordAll([
    [at("0-same"), command(0)],
    ...slowdowns.map(({ cause, steps, kind }) => [at(cause), command(steps, kind)]),
  ]);
  const planted = slowdowns.map(({ cause, steps, kind }) => {
    const { growth } = check(at("0-same"), at(cause));
    return { cause, command: command(Math.round((steps * GROWTH) / growth), kind) };
  });

  // Each trial's unchanged run is the next one's baseline.
  const trials = Array.from({ length: Number(values.trials) }, (_, i) => ({
    ...planted[i % planted.length],
    ...{ before: at(`${i}-same`), same: at(`${i + 1}-same`), slower: at(`${i + 1}-slower`) },
  }));
  const loads = [0, 1].map((seed) => spawn(process.execPath, [here("load.js"), `${seed}`]));
  await recordAll(
    trials.flatMap((trial) => [
      [trial.same, command(0)],
      [trial.slower, trial.command],
    ]),
  ).finally(() => loads.forEach((load) => load.kill()));

  const rows = { unchanged: summary(trials.map(({ before, same }) => check(before, same))) };
  for (const { cause } of slowdowns) {
    const own = trials.filter((trial) => trial.cause === cause);
    rows[cause] = summary(
      own.map(({ before, slower }) => check(before, slower)),
      cause,
    );
  }
  console.log(name);
  console.table(rows);
}
