import { existsSync, fstatSync, realpathSync, statSync } from "node:fs";
import { draftFile, ProfpipeError } from "@profpipe/core";

/** A capture on its way to its place. Until it is whole, an older file there is left alone. */
export interface CaptureFile {
  /** Where the program writes. It is absolute, since the program may change its folder. */
  readonly draft: string;
  /** Moves the draft into place. False if the program wrote none. */
  keep(): Promise<boolean>;
}

/** Checks now, not after a long run, that `path` can be written and is no part of `command`. */
export async function prepareCapture(
  path: string,
  command: readonly string[],
): Promise<CaptureFile> {
  const draft = path === "-" || isStandardOutput(path) ? undefined : await draftFile(path);
  if (!draft)
    throw new ProfpipeError("usage", "a capture can only be written to a file", { source: path });
  // The program is not to find a stray file in its folder.
  await draft.discard();
  if (
    existsSync(path) &&
    command.some((word) => existsSync(word) && realpathSync(word) === realpathSync(path))
  ) {
    throw new ProfpipeError("usage", "the capture would replace a file of the command", {
      source: path,
      hint: "Name another with -o.",
    });
  }
  return {
    draft: draft.path,
    async keep() {
      const isWritten = existsSync(draft.path) && statSync(draft.path).size > 0;
      await (isWritten ? draft.commit() : draft.discard());
      return isWritten;
    },
  };
}

/** True for the file that standard output or error goes to, under any name. */
function isStandardOutput(path: string): boolean {
  if (!existsSync(path)) return false;
  const file = statSync(path);
  return [1, 2]
    .map((descriptor) => fstatSync(descriptor))
    .some(({ dev, ino }) => dev === file.dev && ino === file.ino);
}
