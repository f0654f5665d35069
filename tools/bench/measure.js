import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../build/workspace.js";

const BIN = process.env.PROFPIPE_BIN ?? join(root, "packages/cli/bin/profpipe.js");

export const profpipe = (...args) => [process.execPath, BIN, ...args];

/** Runs a command as a whole process, under GNU time for its peak memory. */
export function measure(command) {
  const start = performance.now();
  const { status, stdout, stderr, error } = spawnSync("time", ["-f", "%M", ...command], {
    encoding: "utf8",
    maxBuffer: 2 ** 29,
  });
  const seconds = (performance.now() - start) / 1000;
  if (error) throw new Error(`cannot run GNU time: ${error.message}`);
  if (status !== 0) throw new Error(`${command.join(" ")} exited with ${status}:\n${stderr}`);
  return { seconds, mebibytes: Number(stderr.trim().split("\n").at(-1)) / 1024, stdout };
}

export function jsonOf(command) {
  return JSON.parse(measure([...command, "--json"]).stdout);
}

/** Runs the commands in turn, `runs` times over, so that a change in load falls on all alike. */
export function medians(commands, runs, timeOf = ({ seconds }) => seconds) {
  const rounds = Array.from({ length: runs }, () => commands.map(measure));
  const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  return commands.map((_, i) => ({
    seconds: median(rounds.map((round) => timeOf(round[i]))),
    mebibytes: median(rounds.map((round) => round[i].mebibytes)),
    stdout: rounds[0][i].stdout,
  }));
}

export function describe({ seconds, mebibytes }) {
  return `${seconds.toPrecision(3)} s, ${Math.round(mebibytes)} MiB`;
}
