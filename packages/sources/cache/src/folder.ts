// The cache's files. Each is written under another name and then moved, so no process sees a part
// of one. Whatever goes wrong here is a miss.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { piecesOf, readValue } from "./column-file.js";

const SUFFIX = ".profpipe-cache";
const LONGEST_UNUSED_MS = 7 * 86_400_000;
/** The cache takes no more than this share of a disk's free space. */
const SHARE_OF_FREE = 0.25;

export class Folder {
  readonly #path: string;
  readonly #mostBytes: number;

  constructor(path: string, mostBytes: number) {
    this.#path = path;
    this.#mostBytes = mostBytes;
  }

  read(name: string): unknown {
    let file: number | undefined;
    try {
      file = fs.openSync(join(this.#path, name + SUFFIX), fs.constants.O_NONBLOCK);
      // In a folder that others can write to, a file may say anything.
      if (!isOwn(fs.fstatSync(file))) return undefined;
      const [writtenAs, value] = readValue(file) as [string, unknown];
      if (writtenAs !== name) return undefined;
      // It marks the file as used, which only a read-only disk refuses.
      attempt(() => fs.futimesSync(file as number, new Date(), new Date()));
      return value;
    } catch {
      return undefined;
    } finally {
      if (file !== undefined) fs.closeSync(file);
    }
  }

  /** The writing goes on in another thread. `valueOf` is not called if there can be no file. */
  write(name: string, valueOf: () => object): void {
    const draft = join(this.#path, `${randomUUID()}.draft${SUFFIX}`);
    const file = attempt(() => {
      fs.mkdirSync(this.#path, { recursive: true, mode: 0o700 });
      return fs.openSync(draft, "wx", 0o600);
    });
    if (file === undefined) return;
    const end = (isWhole: boolean): void => {
      attempt(() => fs.closeSync(file));
      if (isWhole) attempt(() => fs.renameSync(draft, join(this.#path, name + SUFFIX)));
      attempt(() => fs.rmSync(draft, { force: true }));
    };
    const pieces = attempt(() => piecesOf([name, valueOf()])) ?? [];
    const bytes = pieces.reduce((sum, { length }) => sum + length, 0);
    if (bytes === 0 || !attempt(() => this.#makeRoom(bytes))) return end(false);
    // The size lets other writers allow for it.
    attempt(() => fs.ftruncateSync(file, bytes));
    fs.writev(file, pieces, 0, (error, written) => end(!error && written === bytes));
  }

  /** Deletes what has not been used for too long. Writing does that too. */
  prune(): void {
    attempt(() => this.#makeRoom(0));
  }

  /** Deletes the files that were used longest ago. False if so many bytes would not fit anyway. */
  #makeRoom(bytes: number): boolean {
    const files = fs
      .readdirSync(this.#path)
      .filter((name) => name.endsWith(SUFFIX))
      .flatMap((name) => {
        const stats = fs.lstatSync(join(this.#path, name), { throwIfNoEntry: false });
        return stats && isOwn(stats) ? { name, size: stats.size, used: stats.mtimeMs } : [];
      });
    const { bavail, bsize } = fs.statfsSync(this.#path);
    const taken = files.reduce((sum, { size }) => sum + size, 0);
    const most = Math.min(this.#mostBytes, (bavail * bsize + taken) * SHARE_OF_FREE);
    const fits = bytes <= most;
    let sum = fits ? bytes : 0;
    for (const { name, size, used } of files.sort((a, b) => b.used - a.used)) {
      if ((sum += size) > most || Date.now() - used > LONGEST_UNUSED_MS)
        fs.rmSync(join(this.#path, name), { force: true });
    }
    return fits;
  }
}

function isOwn(stats: fs.Stats): boolean {
  return stats.isFile() && stats.uid === (process.getuid?.() ?? stats.uid);
}

function attempt<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}
