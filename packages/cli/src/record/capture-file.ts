import {
  chmodSync,
  existsSync,
  fstatSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { resolve } from "node:path";
import { ProfpipeError } from "@profpipe/core";

/** A capture on its way to its place. Until it is whole, an older file there is left alone. */
export interface CaptureFile {
  /** Where the program writes. It is absolute, since the program may change its folder. */
  readonly draft: string;
  /** Moves the draft into place. False if the program wrote none. */
  keep(): boolean;
}

/** Checks now, not after a long run, that `path` can be written and is no part of `command`. */
export function prepareCapture(path: string, command: readonly string[]): CaptureFile {
  const exists = existsSync(path);
  const target = exists ? realpathSync(path) : resolve(path);
  // `/dev/stdout` may lead to a log, which must not be replaced.
  const isStream = path === "-" || /^\/(dev\/(std|fd\/)|proc\/)/.test(resolve(path));
  if (isStream || (exists && !isReplaceable(target))) {
    throw new ProfpipeError("usage", "a capture can only be written to a file", { source: path });
  }
  if (exists && command.some((word) => existsSync(word) && realpathSync(word) === target)) {
    throw new ProfpipeError("usage", "the capture would replace a file of the command", {
      source: path,
      hint: "Name another with -o.",
    });
  }

  const draft = `${target}.${process.pid}.tmp`;
  attempt(path, () => {
    writeFileSync(draft, "");
    rmSync(draft);
  });
  return {
    draft,
    keep() {
      const isWritten = existsSync(draft) && statSync(draft).size > 0;
      attempt(path, () => {
        if (!isWritten) return rmSync(draft, { force: true });
        if (existsSync(target)) chmodSync(draft, statSync(target).mode);
        renameSync(draft, target);
      });
      return isWritten;
    },
  };
}

/** False for a device, and for the file that standard output or error goes to, under any name. */
function isReplaceable(path: string): boolean {
  const file = statSync(path);
  const streams = [1, 2].map((descriptor) => fstatSync(descriptor));
  return file.isFile() && !streams.some(({ dev, ino }) => dev === file.dev && ino === file.ino);
}

function attempt(source: string, work: () => void): void {
  try {
    work();
  } catch (cause) {
    // Node.js words it as `ENOENT: no such file or directory, open 'PATH'`.
    const reason = (cause as Error).message.replace(/^\w+: ([^,]*),.*/s, "$1");
    throw new ProfpipeError("unwritable", `cannot write: ${reason}`, { source, cause });
  }
}
