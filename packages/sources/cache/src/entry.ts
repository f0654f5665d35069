// One heap dump in the cache: a file for the heap, and one for each part of its analysis.
import { hash } from "node:crypto";
import { statSync } from "node:fs";
import type { Importer } from "@profpipe/core";
import {
  COLUMNS_CODE,
  type DumpColumns,
  type Part,
  recordDump,
  replayDump,
} from "@profpipe/core/internal";
import { Folder } from "./folder.js";

export class Entry {
  readonly #folder: Folder;
  readonly #key: string;
  readonly #importer: Importer;

  /** @param facts - All that the heap depends on, but for the code. */
  constructor(importer: Importer, facts: unknown, folder: string, mostBytes: number) {
    this.#importer = importer;
    this.#folder = new Folder(folder, mostBytes);
    this.#key = keyOf(facts, import.meta.url, COLUMNS_CODE, importer.cacheable as string);
  }

  async read(...reading: Parameters<Importer["read"]>): Promise<void> {
    const saved = this.#folder.read(this.#key) as DumpColumns | undefined;
    this.#folder.prune();
    if (saved) return replayDump(saved, this.#importer, reading[1], (part) => this.#recall(part));

    // The heap is saved once it is analysed. A report of sizes alone would only be slowed down.
    let isAnalysed = false;
    let columnsOf: (() => DumpColumns) | undefined;
    const saveIfDue = (): void => {
      if (!isAnalysed || !columnsOf) return;
      this.#folder.write(this.#key, columnsOf);
      columnsOf = undefined;
    };
    columnsOf = await recordDump(this.#importer, reading, (part) => {
      isAnalysed = true;
      saveIfDue();
      return this.#recall(part);
    });
    saveIfDue();
  }

  #recall<T extends object>(part: Part<T>): T {
    const name = keyOf([this.#key, part.name], part.code);
    const saved = this.#folder.read(name) as T | undefined;
    const value = saved ?? part.compute();
    if (!saved) this.#folder.write(name, () => value);
    return value;
  }
}

/** Any installation or build gives a module's file a new time of change, whatever its version says. */
function keyOf(facts: unknown, ...modules: string[]): string {
  const code = modules.map((url) => [url, statSync(new URL(url)).ctimeMs]);
  return hash("sha256", JSON.stringify([facts, code, process.versions.v8]));
}
