import { access, constants, mkdir, readdir, rmdir } from "node:fs/promises";
import { ProfpipeError, unwritable } from "@profpipe/core";

export interface Folder {
  readonly path: string;
  readonly removeIfUnused: () => Promise<void>;
}

/** Makes the folder. A named one that is in use is refused, and the usual one gets a number. */
export async function prepareFolder(
  named: string | undefined,
  usual: string,
  contents: string,
  isInUse: (path: string) => Promise<boolean>,
): Promise<Folder> {
  let path = named ?? usual;
  for (let number = 2; await isInUse(path); number++) {
    if (named !== undefined) {
      const hint = "Remove them, or name another folder.";
      throw new ProfpipeError("usage", `it has ${contents} already`, { source: path, hint });
    }
    path = `${usual}-${number}`;
  }
  try {
    const made = await mkdir(path, { recursive: true });
    await access(path, constants.W_OK);
    return { path, removeIfUnused: async () => void (made && (await rmdir(path).catch(() => {}))) };
  } catch (error) {
    throw unwritable(path, error);
  }
}

export function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}
