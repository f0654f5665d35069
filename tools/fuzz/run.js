// The long fuzzing run: npm run fuzz -- [--seconds N] [--seed N] [--format NAME]
// Each find is saved under out/fuzz. The work runs in a worker, so that a hang can be reported.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { root } from "../build/workspace.js";
import { attempt, inputOf } from "./attempt.js";
import { loadTargets } from "./targets.js";

const HANG_MS = 20_000;

const settings = workerData ?? readSettings();
const targets = (await loadTargets()).filter(({ format }) => format.startsWith(settings.format));
const formats = [...new Set(targets.map(({ format }) => format))];

/** Each format gets the same share, however many fixtures it has. */
function targetOf(seed) {
  const fixtures = targets.filter(({ format }) => format === formats[seed % formats.length]);
  return fixtures[Math.floor(seed / formats.length) % fixtures.length];
}

function readSettings() {
  const option = (value) => ({ type: "string", default: value });
  const options = { seconds: option("600"), seed: option("1"), format: option("") };
  const { seconds, seed, format } = parseArgs({ options }).values;
  return { until: Date.now() + Number(seconds) * 1000, seed: Number(seed), format };
}

async function work() {
  for (let seed = settings.seed; Date.now() < settings.until; seed++) {
    const result = await attempt(targetOf(seed), seed).then(
      (outcome) => ({ outcome }),
      (error) => ({ outcome: "find", find: error.message }),
    );
    parentPort.postMessage(result);
  }
}

async function supervise() {
  const outcomes = new Map();
  let seed = settings.seed;
  function record({ outcome, find }) {
    outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
    if (find) {
      const path = join(root, "out/fuzz", `${targetOf(seed).format}-${seed}`);
      mkdirSync(join(path, ".."), { recursive: true });
      writeFileSync(path, inputOf(targetOf(seed), seed));
      console.error(`${find}\n  saved as ${path}`);
      process.exitCode = 1;
    }
    seed++;
  }

  while (Date.now() < settings.until) {
    const worker = new Worker(new URL(import.meta.url), { workerData: { ...settings, seed } });
    const failure = await new Promise((resolve) => {
      const watchdog = setTimeout(resolve, HANG_MS, "it hangs").unref();
      worker.on("message", (result) => (watchdog.refresh(), record(result)));
      worker.on("error", (error) => resolve(error.message));
      worker.on("exit", () => resolve(undefined));
    });
    await worker.terminate();
    if (failure)
      record({ outcome: "find", find: `${targetOf(seed).name}, seed ${seed}: ${failure}` });
  }
  console.log(
    `${seed - settings.seed} inputs in ${formats.length} formats:`,
    Object.fromEntries(outcomes),
  );
}

await (isMainThread ? supervise() : work());
