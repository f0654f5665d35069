import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../build/workspace.js";

const BIN = process.env.PROFPIPE_BIN ?? join(root, "packages/cli/bin/profpipe.js");

// A benchmark reads one file again and again. A case of the cache names a folder of its own.
process.env.PROFPIPE_CACHE = "off";

export const profpipe = (...args) => [process.execPath, BIN, ...args];

/**
 * Runs a command as a whole process, under GNU time for its peak memory. It throws if the command
 * fails, or is still running after `limit` seconds.
 */
export function measure(command, limit) {
  const guard = limit ? ["timeout", "--foreground", "--signal=KILL", `${limit}`] : [];
  const start = performance.now();
  const { status, stdout, stderr, error } = spawnSync("time", ["-f", "%M", ...guard, ...command], {
    encoding: "utf8",
    maxBuffer: 2 ** 29,
  });
  const seconds = (performance.now() - start) / 1000;
  if (error) throw new Error(`cannot run GNU time: ${error.message}`);
  if (status !== 0) {
    const outcome = seconds >= limit ? `over ${limit} s` : `exit ${status}`;
    throw Object.assign(new Error(`${command.join(" ")}: ${outcome}\n${stderr}`), { outcome });
  }
  return { seconds, mebibytes: Number(stderr.trim().split("\n").at(-1)) / 1024, stdout };
}

export function jsonOf(command) {
  return JSON.parse(measure([...command, "--json"]).stdout);
}

/** Runs the commands in turn, `runs` times over, so that a change in load falls on all alike. */
export function medians(commands, runs, timeOf = ({ seconds }) => seconds, limit) {
  const rounds = Array.from({ length: runs }, () => commands.map((one) => measure(one, limit)));
  const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  return commands.map((_, i) => ({
    seconds: median(rounds.map((round) => timeOf(round[i]))),
    mebibytes: median(rounds.map((round) => round[i].mebibytes)),
    stdout: rounds[0][i].stdout,
    times: rounds.map((round) => timeOf(round[i])),
  }));
}

export function describe({ seconds, mebibytes }) {
  return `${seconds.toPrecision(3)} s, ${Math.round(mebibytes)} MiB`;
}

/** The ratio of two median times, and its range over the rounds of `medians`. */
export function describeRatio(above, below, unit = "") {
  const ratios = above.times.map((time, round) => time / below.times[round]);
  const range = [Math.min(...ratios), Math.max(...ratios)].map((ratio) => ratio.toFixed(2));
  return `${(above.seconds / below.seconds).toFixed(2)}${unit} (${range.join(" to ")})`;
}
