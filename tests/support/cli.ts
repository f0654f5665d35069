import { spawn, spawnSync, type SpawnSyncOptions } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { root } from "./paths.js";

/** The built command line. */
export const bin = process.env.PROFPIPE_BIN ?? join(root, "packages/cli/bin/profpipe.js");

export function profpipe(args: string[], options: SpawnSyncOptions = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [bin, ...args], {
    maxBuffer: 2 ** 30,
    ...options,
  });
  return { status, stdout: String(stdout), stderr: String(stderr) };
}

/** The `--json` result of a command that has to succeed. */
export function profpipeJson(args: string[], options: SpawnSyncOptions = {}) {
  const { status, stdout, stderr } = profpipe([...args, "--json"], options);
  if (status !== 0) throw new Error(`profpipe ${args.join(" ")} exited with ${status}: ${stderr}`);
  return JSON.parse(stdout);
}

/** Starts `profpipe view`, which ends with the test, and gives its address. */
export async function served(args: string[], { cwd = root, input = "" } = {}) {
  const server = spawn(process.execPath, [bin, "view", "--no-open", ...args], { cwd });
  onTestFinished(() => void server.kill());
  server.stdin.end(input);
  for await (const line of createInterface(server.stdout)) return line;
  throw new Error(await text(server.stderr));
}
