// Whether a process that is not ours can be recorded.
import { createReadStream, existsSync } from "node:fs";
import { readlink } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { ProfpipeError } from "@profpipe/core";
import { type Settings, VARIABLE } from "../preload/protocol.js";
import { attempt, read, variableOf } from "../procfs.js";

/** `node::Start`, which is among the dynamic symbols of any build, near the start of its file. */
const NODE_SYMBOL = "_ZN4node5Start";
const SYMBOLS_END = 16 * 2 ** 20;

/** By its executable's content, since any program may be called `node`. */
export async function checkIsNode(pid: number): Promise<void> {
  if (process.platform !== "linux") throw refusal("recording a running process needs Linux");
  if (!Number.isSafeInteger(pid) || pid < 1) throw refusal(`${pid} is not the id of a process`);
  const path = `/proc/${pid}/exe`;
  const head = await buffer(createReadStream(path, { end: SYMBOLS_END })).catch(
    ({ code }: NodeJS.ErrnoException) => {
      throw refusal(
        code === "ENOENT" ? `there is no process ${pid}` : `process ${pid} belongs to another user`,
      );
    },
  );
  if (!read(pid, "status").includes(`\nTgid:\t${pid}\n`)) {
    throw refusal(`${pid} is the id of a thread, not of a process`);
  }
  if (!head.includes(NODE_SYMBOL)) {
    throw refusal(`process ${pid} is not Node.js, but ${await readlink(path)}`);
  }
  if ((await readlink(`/proc/${pid}/ns/net`)) !== (await readlink("/proc/self/ns/net"))) {
    throw refusal(`process ${pid} has a network of its own`, "Run profpipe in its container.");
  }
}

/** A process that is ending loses its executable before its connections. */
export function isRunning(pid: number): boolean {
  return existsSync(`/proc/${pid}/exe`);
}

/** A thread has one sampler of allocations, so each of two recordings would get a part of them. */
export function checkSamplerIsFree(pid: number): void {
  const settings = attempt(() => JSON.parse(variableOf(pid, VARIABLE) ?? "") as Settings, null);
  if (settings?.mode === "allocations" && existsSync(settings.socket)) {
    throw refusal(`the allocations of process ${pid} are already being recorded`);
  }
}

export function refusal(reason: string, hint?: string): ProfpipeError {
  return new ProfpipeError("usage", reason, { hint });
}
