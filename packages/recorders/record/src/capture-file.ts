// Where a capture goes. It replaces only an older capture or an empty file, and is never lost for that.
import { createReadStream, fstatSync, type Stats } from "node:fs";
import { mkdir, stat, writeFile } from "node:fs/promises";
import { basename, dirname, extname, resolve } from "node:path";
import {
  draftFile,
  type Importer,
  isProfpipeError,
  ProfpipeError,
  read,
  unwritable,
  type Warning,
} from "@profpipe/core";
import { v8CpuProfile, v8HeapProfile } from "@profpipe/importer-v8";

export interface CaptureFile {
  /** Puts the capture at `source` in place. Without one, it only says what the file then is. */
  save(source?: string): Promise<{ output: string | undefined; warnings: Warning[] }>;
}

/** How the captures of Julia, HashLink and Luau begin. */
const OTHER_CAPTURE =
  /^(profpipe-julia \d+ |PROF[^]{3}\0|\d+ (?=.*(;|\.luau?,)).*,\w*,\d*(;|\r?\n))/;

/** Checks now, not after a long run, that the file can and may be written. */
export async function prepareCaptureFile(name: string): Promise<CaptureFile> {
  const before = await statOf(name);
  const draft = name === "-" || isStandardOutput(before) ? undefined : await draftFile(name);
  if (!draft) {
    throw new ProfpipeError("usage", "a capture can only be written to a file", { source: name });
  }
  await draft.discard();
  if (before?.size && !(await isCapture(name))) {
    throw new ProfpipeError("usage", "this file is no capture, and will not be overwritten", {
      source: name,
      hint: (spell) => `Name another with ${spell("output")}.`,
    });
  }
  // The current folder itself may be removed.
  const [path, here, folder] = [resolve(name), resolve(basename(name)), await statOf(".")];

  return {
    async save(source) {
      const now = await statOf(path);
      const isAsBefore = (["ino", "size", "mtimeMs"] as const).every(
        (key) => now?.[key] === before?.[key],
      );
      if (source === undefined) {
        const message = `${name} is from an earlier run.`;
        return {
          output: undefined,
          warnings: now?.size && isAsBefore ? [{ code: "stale", message }] : [],
        };
      }
      let reason = `${name} was written by something else meanwhile`;
      try {
        if (isAsBefore || !now?.size) {
          await copy(source, path);
          const isHere = (await statOf(name)) && (await statOf("."))?.ino === folder?.ino;
          return { output: isHere ? name : path, warnings: [] };
        }
      } catch (error) {
        reason = (isProfpipeError(error) ? error : unwritable(name, error)).message;
      }
      const output = await copyBeside(source, path).catch(() => copyBeside(source, here));
      return {
        output,
        warnings: [{ code: "output", message: `${reason}, so the capture has this name.` }],
      };
    },
  };
}

async function copy(source: string, path: string): Promise<string> {
  await mkdir(dirname(path), { recursive: true });
  const draft = await draftFile(path);
  if (!draft) throw new ProfpipeError("unwritable", "it is no longer a file", { source: path });
  try {
    await writeFile(draft.path, createReadStream(source));
    await draft.commit();
    return path;
  } catch (error) {
    await draft.discard();
    throw unwritable(path, error);
  }
}

/** Under the first free name of `NAME-2.EXT`, `NAME-3.EXT` and so on. */
async function copyBeside(source: string, path: string): Promise<string> {
  const ending = extname(path);
  for (let number = 2; ; number++) {
    const other = `${path.slice(0, path.length - ending.length)}-${number}${ending}`;
    if (!(await statOf(other))) return copy(source, other);
  }
}

/** A count is a pprof profile, whose first field names its metric. */
const COUNT = /^2\0[^]{0,40}instructions/;

async function isCapture(path: string): Promise<boolean> {
  const importers = [v8CpuProfile(), v8HeapProfile()];
  let found = false;
  const detector: Importer = {
    apiVersion: 1,
    name: "capture",
    detect: (head) =>
      (found =
        [OTHER_CAPTURE, COUNT].some((each) => each.test(head.text)) ||
        importers.some((each) => each.detect?.(head) === true)),
    read: async () => {},
  };
  await read(path, [detector])
    .forEach(() => {})
    .catch(() => {});
  return found;
}

function statOf(path: string): Promise<Stats | undefined> {
  return stat(path).catch(() => undefined);
}

/** True for the file that standard output or error goes to, under any name. */
function isStandardOutput(file: Stats | undefined): boolean {
  return [1, 2]
    .map((descriptor) => fstatSync(descriptor))
    .some(({ dev, ino }) => dev === file?.dev && ino === file.ino);
}
