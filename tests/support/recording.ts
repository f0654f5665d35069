import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { bin } from "./cli.js";

/** A new folder with these files. */
export function folderWith(parent: string, files: Record<string, string> = {}) {
  const folder = mkdtempSync(join(parent, "p-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: 0o755 });
  }
  return folder;
}

/** A process that has ended may wait for ever to be reaped, in a container with no init. */
export function isRunning(pid: number) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Starts `profpipe record` in a process group of its own. The program's lines are ids of processes. */
export function startRecording(args: string[], options: object, node = process.execPath) {
  const child = spawn(node, [bin, "record", ...args], { ...options, detached: true });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const pids: number[] = [];
  onTestFinished(() => {
    child.kill("SIGKILL");
    for (const pid of pids.filter(isRunning)) process.kill(pid, "SIGKILL");
  });
  return {
    child,
    async nextPid() {
      pids.push(Number((await lines.next()).value));
      return pids.at(-1);
    },
    ending: once(child, "exit").then(([status, signal]) => signal ?? status),
    stderr: text(child.stderr),
  };
}
