// Node.js loads this before a counted program.
import { writeFileSync } from "node:fs";
import { uptime } from "node:os";
import { setFlagsFromString } from "node:v8";
import { isMainThread } from "node:worker_threads";
import { wordsOf } from "../launch/node-args.js";
import { commandLine, restart } from "../preload/restart.js";
import { COUNT_VARIABLE, factsPath, type NodeFacts, nodeFlags } from "./node-flags.js";

const [OLDEST_NODE, FIRST_WITH_MAGLEV] = [20, 22];

const folder = process.env[COUNT_VARIABLE];
const isNode = !process.versions.deno && !process.versions.bun;
if (folder && isNode && isMainThread && parseInt(process.versions.node) >= OLDEST_NODE) {
  const ours = nodeFlags(folder);
  const isRestarted = !ours.every((flag) => process.execArgv.includes(flag));
  // A worker that was given them would refuse to start.
  if (!isRestarted) process.execArgv.splice(process.execArgv.indexOf(ours[0]), ours.length);
  // The first two words are those that load this file.
  const flags = [...wordsOf(process.env.NODE_OPTIONS ?? "").slice(2), ...process.execArgv];
  const facts: NodeFacts = { version: process.versions.node, flags, isRestarted };
  writeFileSync(factsPath(folder, process.pid), JSON.stringify(facts));
  if (isRestarted) restart(commandLine().toSpliced(1, 0, ...ours), process.env)();
  // Without helper threads, a loop that Maglev has compiled would never get to the optimiser.
  if (parseInt(process.versions.node) >= FIRST_WITH_MAGLEV) setFlagsFromString("--no-maglev-osr");
  // Valgrind sees this call, and ends the start-up there.
  uptime();
}
