import { type Stats, writeFile } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { ProfpipeError } from "../errors.js";
import { type Draft, openStream, type PendingOutput, withClearErrors } from "../io/output.js";
import { failAt, unwritable } from "../io/system-error.js";

/** @param inputs - The names of what was read; none of them may be replaced. */
export async function openFileOutput(
  location: string | URL,
  inputs: readonly string[],
): Promise<PendingOutput> {
  const path = typeof location === "string" ? location : fileURLToPath(location);
  await refuseInputs(path, inputs);
  const draft = await draftFile(path);
  try {
    return withClearErrors(path, await openOutput(path, draft));
  } catch (error) {
    await draft?.discard();
    throw unwritable(path, error);
  }
}

export async function draftFile(path: string): Promise<Draft | undefined> {
  const existing = await fs.stat(path).catch(nothing);
  const target = await followLinks(path).catch(failAt(path));
  // A descriptor may lead to a log that the shell has opened, and that others write to as well.
  if (typeof target === "number" || existing?.isFile() === false) return undefined;

  // A file that the user made read-only is not to be replaced by way of its folder.
  if (existing) await (await fs.open(target, "r+").catch(failAt(path))).close();
  const unique = `${process.pid}-${Math.random().toString(36).slice(2)}`;
  const draft = resolve(join(dirname(target), `.profpipe-${unique}.tmp`));
  const mode = existing ? existing.mode | OWNER_WRITES : undefined;
  await fs.writeFile(draft, "", { flag: "wx", mode }).catch(failAt(path));
  return {
    path: draft,
    async commit() {
      if (existing) await inherit(draft, existing);
      await fs.rename(draft, target).catch(failAt(path));
    },
    discard: () => fs.rm(draft, { force: true }),
  };
}

const OWNER_WRITES = 0o200;

async function openOutput(path: string, draft: Draft | undefined): Promise<PendingOutput> {
  const target = await followLinks(path);
  if (target === 1 || target === 2) return openStream(process[target === 1 ? "stdout" : "stderr"]);
  if (typeof target === "number" && (await fs.stat(path)).isFile()) {
    const write = (chunk: Uint8Array): Promise<void> => promisify(writeFile)(target, chunk);
    return { write, flush: nothing, commit: nothing, discard: nothing };
  }

  // A device or a pipe has no draft: it cannot be replaced, only written to.
  const file = await fs.open(draft?.path ?? path, "w");
  return {
    write: (chunk) => file.writeFile(chunk),
    async flush() {
      if (draft) await file.datasync();
      await file.close();
    },
    commit: async () => draft?.commit(),
    async discard() {
      await file.close().catch(nothing);
      await draft?.discard();
    },
  };
}

async function nothing(): Promise<undefined> {}

/** A new file has the writer's umask and owner. Not every user or file system may change them. */
async function inherit(path: string, { uid, gid, mode }: Stats): Promise<void> {
  await fs.chown(path, uid, gid).catch(() => fs.chown(path, -1, gid).catch(nothing));
  await fs.chmod(path, mode).catch(nothing);
}

/** As many as Linux follows. */
const MOST_LINKS = 40;

/** Where a path leads: to a file, which may not be there yet, or to one of our open descriptors. */
async function followLinks(path: string): Promise<string | number> {
  const descriptors = await fs.realpath("/dev/fd").catch(nothing);
  let target = path;
  for (let links = 0; links < MOST_LINKS; links++) {
    const folder = await fs.realpath(dirname(target));
    if (folder === descriptors) return Number(basename(target));
    const link = await fs.readlink(target).catch(nothing);
    if (link === undefined) return target;
    target = resolve(folder, link);
  }
  throw new Error("too many levels of links");
}

/** Throws if `path` is one of the `inputs`, under any name. */
async function refuseInputs(path: string, inputs: readonly string[]): Promise<void> {
  const output = await fs.stat(path, { bigint: true }).catch(() => undefined);
  if (!output?.isFile()) return;
  for (const name of new Set(inputs)) {
    const input = await fs.stat(name, { bigint: true }).catch(() => undefined);
    if (input?.dev !== output.dev || input.ino !== output.ino) continue;
    throw new ProfpipeError("usage", "this is an input, and will not be overwritten", {
      source: path,
      hint: "Choose another name for the output.",
    });
  }
}
