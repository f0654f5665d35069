import { type FileHandle, open, readlink, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { ProfpipeError } from "../errors.js";
import { codeOf, systemReason } from "./system-error.js";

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
    flush: () => Promise.resolve(),
    commit: release,
    discard: release,
  };
}

async function openFile(path: string): Promise<PendingOutput> {
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) {
    // A device or a pipe cannot be replaced, only written to.
    const device = await open(path, "w");
    const close = (): Promise<void> => device.close();
    return { write: writerOf(device), flush: close, commit: close, discard: close };
  }

  const target = await followLinks(path);
  // A file that the user made read-only is not to be replaced by way of its folder.
  if (existing) await (await open(target, "r+")).close();
  const unique = `${process.pid}-${Math.random().toString(36).slice(2)}`;
  const temporary = join(dirname(target), `.profpipe-${unique}.tmp`);
  const file = await open(temporary, "wx", existing?.mode);
  return {
    write: writerOf(file),
    async flush() {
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

/** Where a path leads, also when it is a link to a file that is not there yet. */
async function followLinks(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    const link = await readlink(path).catch(() => undefined);
    return link === undefined ? path : resolve(dirname(path), link);
  }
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
