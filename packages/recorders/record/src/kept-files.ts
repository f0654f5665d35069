import { existsSync } from "node:fs";
import { type FileHandle, mkdir, open, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { unwritable, type Warning } from "@profpipe/core";
import { notRecorded } from "./adapter.js";

/** Captures that a program might remove with their folder. An open file keeps its data, with no copy. */
export class KeptFiles {
  readonly #files = new Map<string, FileHandle>();

  /** Holds the file at `path`, after moving it there from `draft`. */
  async hold(path: string, draft: string = path): Promise<void> {
    const file = await open(draft);
    try {
      await rename(draft, path);
      this.#files.set(path, file);
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  /** Removes a file that is held, or gives it another name. */
  async release(path: string, to?: string): Promise<void> {
    const file = this.#files.get(path);
    if (!file) return;
    this.#files.delete(path);
    if (to === undefined)
      return void (await Promise.all([file.close(), rm(path, { force: true })]));
    this.#files.set(to, file);
    if (existsSync(path)) await rename(path, to);
  }

  /** Puts back those that are gone, and lets go of all. */
  async restore(): Promise<Warning[]> {
    const warnings: Warning[] = [];
    for (const [path, file] of this.#files) {
      try {
        if (existsSync(path)) continue;
        await mkdir(dirname(path), { recursive: true });
        await writeFile(path, file.createReadStream(), { flag: "wx" });
      } catch (error) {
        warnings.push(
          notRecorded(`putting back a capture failed: ${unwritable(path, error).message}`),
        );
      } finally {
        await file.close();
      }
    }
    return warnings;
  }
}
