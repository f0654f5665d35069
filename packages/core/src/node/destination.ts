import { type Stats, writeFile } from "node:fs";
import { type FileHandle, open, readlink, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { ProfpipeError } from "../errors.js";
import { systemReason } from "./system-error.js";

/** What `write` needs of a Node.js stream, such as `process.stdout`. It is left open. */
export interface ByteSink {
  write(chunk: Uint8Array, done: (error?: Error | null) => void): unknown;
  on?(event: "error", listener: (error: Error) => void): unknown;
  off?(event: "error", listener: (error: Error) => void): unknown;
}

/** A path, a `file:` URL, or a stream. */
export type Destination = string | URL | ByteSink;

/** An output under way. Nothing of a file shows before `commit`, and `discard` leaves no trace. */
export interface PendingOutput {
  write(chunk: Uint8Array): Promise<void>;
  /** Makes sure that everything was stored, which is where a full disk may first show. */
  flush(): Promise<void>;
  commit(): Promise<void>;
  discard(): Promise<void>;
}

/** @param inputs - The names of what was read; none of them may be replaced. */
export async function openDestination(
  destination: Destination,
  inputs: readonly string[],
): Promise<PendingOutput> {
  if (typeof destination !== "string" && "write" in destination) {
    return withClearErrors("(output stream)", openStream(destination));
  }
  const path = typeof destination === "string" ? destination : fileURLToPath(destination);
  await refuseInputs(path, inputs);
  const output = await openFile(path).catch((error: unknown) => failToWrite(path, error));
  return withClearErrors(path, output);
}

function openStream(stream: ByteSink): PendingOutput {
  // A failure reaches the callback of `write`; unheard, its event would also end the process.
  const ignore = (): void => {};
  stream.on?.("error", ignore);
  let failed = false;
  const release = (): Promise<void> => {
    if (!failed) stream.off?.("error", ignore);
    return Promise.resolve();
  };
  return {
    write: (chunk) =>
      new Promise((done, fail) => {
        stream.write(chunk, (error) => {
          failed ||= Boolean(error);
          if (error) fail(error);
          else done();
        });
      }),
    flush: nothing,
    commit: release,
    discard: release,
  };
}

async function openFile(path: string): Promise<PendingOutput> {
  const existing = await stat(path).catch(() => undefined);
  const target = await followLinks(path);
  // `/dev/stdout` may lead to a log that the shell has opened, and that others write to as well.
  if (target === 1 || target === 2) return openStream(process[target === 1 ? "stdout" : "stderr"]);
  if (existing && !existing.isFile()) {
    // A device or a pipe cannot be replaced, only written to.
    const device = await open(path, "w");
    const close = (): Promise<void> => device.close();
    return { write: writerOf(device), flush: close, commit: close, discard: close };
  }

  if (typeof target === "number") {
    const write = (chunk: Uint8Array): Promise<void> => promisify(writeFile)(target, chunk);
    return { write, flush: nothing, commit: nothing, discard: nothing };
  }

  // A file that the user made read-only is not to be replaced by way of its folder.
  if (existing) await (await open(target, "r+")).close();
  const unique = `${process.pid}-${Math.random().toString(36).slice(2)}`;
  const temporary = join(dirname(target), `.profpipe-${unique}.tmp`);
  const file = await open(temporary, "wx", existing?.mode);
  return {
    write: writerOf(file),
    async flush() {
      if (existing) await inherit(file, existing);
      await file.datasync();
      await file.close();
    },
    commit: () => rename(temporary, target),
    async discard() {
      await file.close().catch(() => undefined);
      await rm(temporary, { force: true });
    },
  };
}

function writerOf(file: FileHandle): PendingOutput["write"] {
  return (chunk) => file.writeFile(chunk);
}

async function nothing(): Promise<void> {}

/** A new file has the writer's umask and owner. Not every user or file system may change them. */
async function inherit(file: FileHandle, { uid, gid, mode }: Stats): Promise<void> {
  await file.chown(uid, gid).catch(() => file.chown(-1, gid).catch(nothing));
  await file.chmod(mode).catch(nothing);
}

/** As many as Linux follows. */
const MOST_LINKS = 40;

/** Where a path leads: to a file, which may not be there yet, or to one of our open descriptors. */
async function followLinks(path: string): Promise<string | number> {
  const descriptors = await realpath("/dev/fd").catch(nothing);
  let target = path;
  for (let links = 0; links < MOST_LINKS; links++) {
    const folder = await realpath(dirname(target));
    if (folder === descriptors) return Number(basename(target));
    const link = await readlink(target).catch(nothing);
    if (link === undefined) return target;
    target = resolve(folder, link);
  }
  throw new Error("too many levels of links");
}

/** Throws if `path` is one of the `inputs`, under any name. */
async function refuseInputs(path: string, inputs: readonly string[]): Promise<void> {
  const output = await stat(path, { bigint: true }).catch(() => undefined);
  if (!output?.isFile()) return;
  for (const name of new Set(inputs)) {
    const input = await stat(name, { bigint: true }).catch(() => undefined);
    if (input?.dev !== output.dev || input.ino !== output.ino) continue;
    throw new ProfpipeError("usage", "this is an input, and will not be overwritten", {
      source: path,
      hint: "Choose another name for the output.",
    });
  }
}

function withClearErrors(name: string, output: PendingOutput): PendingOutput {
  const fail = (error: unknown): never => failToWrite(name, error);
  return {
    write: (chunk) => output.write(chunk).catch(fail),
    flush: () => output.flush().catch(fail),
    commit: () => output.commit().catch(fail),
    discard: () => output.discard().catch(() => undefined),
  };
}

function failToWrite(source: string, cause: unknown): never {
  throw new ProfpipeError("unwritable", `cannot write: ${systemReason(cause)}`, { source, cause });
}
