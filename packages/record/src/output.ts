import { existsSync, fstatSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { draftFile, ProfpipeError } from "@profpipe/core";
import { type Adapter, checkSupport } from "./adapter.js";
import { listDumps, prepareDumpFolder } from "./dump-folder.js";
import { type CaptureOptions, checkRanges, type Recorded, type Recording } from "./options.js";

/**
 * Checks now, not after a long run, that the options fit and the output can be written. Then `run`
 * writes to a draft, so that an older file is left alone until the capture is whole.
 */
export async function withOutput<Result extends Pick<Recorded, "warnings">>(
  adapter: Adapter,
  command: readonly string[],
  options: CaptureOptions,
  run: (recording: Recording) => Promise<Result>,
): Promise<Result & Recorded> {
  const { mode = "cpu", everyMs = 30_000 } = options;
  checkRanges(options);
  const usual = checkSupport(adapter, options);
  options.signal?.throwIfAborted();
  function runTo(path: string): Promise<Result> {
    options.onStart?.();
    return run({ ...options, mode, everyMs, target: resolve(path) });
  }

  if (mode === "heap") {
    const folder = await prepareDumpFolder(options.output, usual);
    const result = await runTo(folder.path).finally(folder.removeIfUnused);
    const dumps = await listDumps(folder.path);
    return { ...result, dumps, output: dumps.length > 0 ? folder.path : undefined };
  }

  const { output = usual } = options;
  const draft = output === "-" || isStandardOutput(output) ? undefined : await draftFile(output);
  if (!draft) {
    throw new ProfpipeError("usage", "a capture can only be written to a file", { source: output });
  }
  // The program is not to find a stray file in its folder.
  await draft.discard();
  refuseOwnFile(output, command);
  try {
    const result = await runTo(draft.path);
    const isWritten = existsSync(draft.path) && statSync(draft.path).size > 0;
    if (isWritten) await draft.commit();
    return { ...result, dumps: [], output: isWritten ? output : undefined };
  } finally {
    await draft.discard();
  }
}

function refuseOwnFile(path: string, command: readonly string[]): void {
  const isSame = (word: string): boolean =>
    existsSync(word) && realpathSync(word) === realpathSync(path);
  if (!existsSync(path) || !command.some(isSame)) return;
  throw new ProfpipeError("usage", "the capture would replace a file of the command", {
    source: path,
    hint: "Name another with `output`.",
  });
}

/** True for the file that standard output or error goes to, under any name. */
function isStandardOutput(path: string): boolean {
  if (!existsSync(path)) return false;
  const file = statSync(path);
  return [1, 2]
    .map((descriptor) => fstatSync(descriptor))
    .some(({ dev, ino }) => dev === file.dev && ino === file.ino);
}
