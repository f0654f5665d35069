// A shell or another program that is not recorded starts Node.js without a look at the launch. If
// our NODE_OPTIONS then hid the options in a file, only a new start can make them count.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { inheritedDescriptors, stdioWith } from "../descriptors.js";
import { changesFor } from "../launch/environment.js";
import { leaveNote } from "../launch/notes.js";
import { onSignals } from "../signals.js";
import type { Settings } from "./protocol.js";

const NAMES_FILE = /^--(env-file|experimental-(default-)?config-file)/;

interface Report {
  readonly header: { readonly commandLine: string[] };
  readonly userLimits?: { readonly open_files: { readonly soft: number | "unlimited" } };
}

let report: Report | undefined;
const reportOf = (): Report => (report ??= process.report.getReport() as Report);

/** Unlike `argv`, this has the words as they were given. */
export function commandLine(): string[] {
  return reportOf().header.commandLine;
}

export function restartIfNeeded(settings: Settings): (() => never) | undefined {
  if (![...process.execArgv, ...process.argv].some((arg) => NAMES_FILE.test(arg))) return undefined;
  const words = commandLine();
  const start = { words: [process.execPath, ...words.slice(1)], env: process.env, cwd: "." };
  const changes = changesFor(start, settings);
  if (Object.keys(changes).length === 0) return undefined;
  const env = { ...process.env, ...changes };
  if (env.NODE_OPTIONS === undefined) delete env.NODE_OPTIONS;
  const stop = restart(words, env);
  leaveNote(settings, undefined, process.pid);
  return stop;
}

/** Where the process cannot be replaced it waits for a child, and the result stops its own start. */
export function restart(
  [argv0, ...args]: readonly string[],
  given: NodeJS.ProcessEnv,
): () => never {
  const env = { ...given };
  const channel = (process.channel as { fd?: number } | undefined)?.fd;
  // Valgrind keeps its own above the limit that it tells the program.
  const limit = Number(reportOf().userLimits?.open_files.soft) || Infinity;
  const further = inheritedDescriptors().filter((descriptor) => descriptor < limit);
  // It would close the further descriptors.
  if (channel === undefined && further.length === 0 && process.platform !== "win32") {
    const { execve } = process as { execve?: (file: string, args: string[], env: object) => never };
    execve?.(process.execPath, [argv0, ...args], env);
  }

  if (channel !== undefined) env.NODE_CHANNEL_FD = String(channel);
  const stdio = stdioWith(channel === undefined ? further : [channel, ...further]);
  const forwarding = onSignals(async (name, wentToGroup) => {
    if (!wentToGroup) child.kill(name);
  });
  const child = spawn(process.execPath, args, { argv0, env, stdio }).on("exit", (status, name) => {
    forwarding.stop();
    if (name) process.kill(process.pid, name);
    process.exit(name ? 128 + constants.signals[name] : status);
  });
  if (process.connected) process.disconnect?.();
  return () => {
    process.removeAllListeners("warning").once("uncaughtException", () => {});
    throw new Error("the program runs in a child process");
  };
}
