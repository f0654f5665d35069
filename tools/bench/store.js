import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { FLEET, fleetFile } from "./inputs/stacks.js";
import { describe, describeRatio, jsonOf, measure, medians, profpipe } from "./measure.js";

const sizeOf = (folder) => `${parseInt(execFileSync("du", ["-sm", folder]))} MiB on disk`;
const range = (length) => Array.from({ length }, (_, i) => i);

/** One service, over its first days. */
function query(store, days) {
  const until = new Date(Date.UTC(2026, 0, 1 + days)).toISOString();
  return `${store.startsWith("clickhouse") ? "" : "store:"}${store}?service=s1&since=2026-01-01&until=${until}`;
}

function filesOf(fleet, days) {
  return range(days).flatMap((day) =>
    range(FLEET.hosts).map((host) => join(fleet, fleetFile(1, day, host))),
  );
}

function add(store, fleet, days, mode = "batched") {
  const script = join(import.meta.dirname, "store-add.js");
  return `adding ${describe(measure([process.execPath, script, store, fleet, `${days}`, mode]))}`;
}

function againstFiles(store, fleet, runs) {
  const commands = [profpipe("top", query(store, 10)), profpipe("top", ...filesOf(fleet, 10))];
  const sorted = (command) =>
    jsonOf(command)
      .rows.map(({ name, self, total }) => `${name} ${self} ${total}`)
      .sort();
  assert.deepEqual(...commands.map(sorted));
  const [ours, files] = medians(commands, runs);
  return `top ${describe(ours)} | files ${describe(files)} | ${describeRatio(files, ours, " times as fast")}`;
}

function trendOfAll(store, runs) {
  const [trend] = medians([profpipe("trend", store, "--by", "release")], runs);
  const range = [Math.min(...trend.times), Math.max(...trend.times)].map((time) => time.toFixed(1));
  return `trend of all ${describe(trend)} (${range.join(" to ")} s)`;
}

/** Runs a trial on a new folder, which gives lines to print. */
const inFolder = (trial) => async (inputs, runs) => {
  const fleet = await inputs.fleet();
  const store = `${fleet}.store`;
  const clear = () => rmSync(store, { recursive: true, force: true });
  clear();
  const lines = trial(store, fleet, runs);
  clear();
  return lines.join("\n  ");
};

export const STORE_TRIALS = {
  "store-folder": inFolder((store, fleet, runs) => [
    `one by one: ${add(store, fleet, FLEET.days, "singly")}, ${sizeOf(store)}`,
    againstFiles(store, fleet, runs),
    `compact ${describe(measure(profpipe("store", "compact", store)))}, ${sizeOf(store)}`,
    againstFiles(store, fleet, runs),
    trendOfAll(`store:${store}`, runs),
  ]),

  "store-tenfold": inFolder((store, fleet, runs) =>
    [FLEET.days, 10 * FLEET.days].flatMap((days) => {
      rmSync(store, { recursive: true, force: true });
      const adding = `${days} days: ${add(store, fleet, days)}, ${sizeOf(store)}`;
      const spans = [1, 10, 100].filter((span) => span <= days);
      const times = medians(
        spans.map((span) => profpipe("top", query(store, span))),
        runs,
      );
      return [adding, ...spans.map((span, i) => `top of ${span} days ${describe(times[i])}`)];
    }),
  ),

  async "store-clickhouse"(inputs, runs) {
    const store = process.env.PROFPIPE_BENCH_STORE;
    if (!store) return "no server: name an empty store in PROFPIPE_BENCH_STORE";
    const fleet = await inputs.fleet();
    return [
      add(store, fleet, FLEET.days),
      againstFiles(store, fleet, runs),
      `top of all ${describe(medians([profpipe("top", store)], runs)[0])}`,
      trendOfAll(store, runs),
    ].join("\n  ");
  },
};
