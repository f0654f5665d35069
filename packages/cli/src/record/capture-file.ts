import { existsSync, fstatSync, realpathSync, statSync } from "node:fs";
import { type Draft, draftFile, ProfpipeError } from "@profpipe/core";

/**
 * Checks now, not after a long run, that `path` can be written and is no part of `command`. The
 * program writes to the draft, so that an older file is left alone until the capture is whole.
 */
export async function prepareCapture(path: string, command: readonly string[]): Promise<Draft> {
  const draft = path === "-" || isStandardOutput(path) ? undefined : await draftFile(path);
  if (!draft) {
    throw new ProfpipeError("usage", "a capture can only be written to a file", { source: path });
  }
  // The program is not to find a stray file in its folder.
  await draft.discard();
  const isSame = (word: string): boolean =>
    existsSync(word) && realpathSync(word) === realpathSync(path);
  if (!existsSync(path) || !command.some(isSame)) return draft;
  throw new ProfpipeError("usage", "the capture would replace a file of the command", {
    source: path,
    hint: "Name another with -o.",
  });
}

/** Moves the draft into place. False if the program wrote none. */
export async function keepCapture(draft: Draft): Promise<boolean> {
  const isWritten = existsSync(draft.path) && statSync(draft.path).size > 0;
  await (isWritten ? draft.commit() : draft.discard());
  return isWritten;
}

/** True for the file that standard output or error goes to, under any name. */
function isStandardOutput(path: string): boolean {
  if (!existsSync(path)) return false;
  const file = statSync(path);
  return [1, 2]
    .map((descriptor) => fstatSync(descriptor))
    .some(({ dev, ino }) => dev === file.dev && ino === file.ino);
}
