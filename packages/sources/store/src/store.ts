import { isProfpipeError, read, type Reading, type SourcePlugin } from "@profpipe/core";
import {
  addAll,
  type AddOptions,
  describe,
  type NewCapture,
  type StoredCapture,
  writeNew,
} from "./add.js";
import { type Backend, type CompactOptions, readWhole, type UpkeepOptions } from "./backend.js";
import { batchesOf } from "./columns.js";
import { type ReadOptions, replay } from "./replay.js";
import { type CaptureRow, dayOf } from "./schema.js";
import { noMatch, select, type Selection, SURVEYED } from "./selection.js";

/**
 * Many captures, summed by stack and kept under their labels and times.
 *
 * @example
 * ```ts
 * const store = folderStore("builds");
 * await store.add([{ events: read("app.cpuprofile", v8()), labels: { release: "1.4" } }]);
 * const report = store.read({ labels: { release: "1.4" } }).pipe(flat());
 * ```
 */
export class Store {
  readonly backend: Backend;

  constructor(backend: Backend) {
    this.backend = backend;
  }

  /** Makes the store if it is new. A file that is added again, and has not changed, counts once. */
  add(captures: Iterable<NewCapture>, options: AddOptions = {}): Promise<void> {
    return addAll(this.backend, captures, options);
  }

  /**
   * Adds captures of another store, with their ids, labels and times. With `onError`, it goes on past
   * those that are damaged there.
   */
  async copy(
    { backend: from }: Store,
    selection: Selection = {},
    {
      onStored,
      onError,
    }: Pick<AddOptions, "onStored"> & { readonly onError?: (error: unknown) => void } = {},
  ): Promise<void> {
    const captures = await find(from, selection);
    await this.backend.create();
    const batches = [...batchesOf(captures, (a, b) => dayOf(a.time) !== dayOf(b.time))];
    for (const batch of batches) {
      try {
        await writeNew(this.backend, batch, (fresh) => readWhole(from, fresh), onStored);
      } catch (error) {
        if (!onError || !isProfpipeError(error, "malformed")) throw error;
        if (batch.length === 1) onError(error);
        else batches.push(...batch.map((capture) => [capture]));
      }
    }
  }

  /** Oldest first. */
  async list(selection: Selection = {}): Promise<StoredCapture[]> {
    return select(await this.backend.captures(selection), selection).map(describe);
  }

  /** One event for each stack and set of labels. A selection that matches nothing is an error. */
  read(selection: Selection = {}, options: ReadOptions = {}): Reading {
    const { backend } = this;
    const { name } = backend;
    const source: SourcePlugin = {
      apiVersion: 1,
      name: "store",
      open: async (_address, out, _query, signal) =>
        replay(backend, await find(backend, selection), out, { ...options, name }, signal),
    };
    return read(name, [source, ...(options.importers ?? [])], { ...options, format: source.name });
  }

  /** Checks all files and merges small ones. It gives `undefined` for a back end without files. */
  async compact(
    options?: CompactOptions,
  ): Promise<{ removed: number; written: number } | undefined> {
    return this.backend.compact?.(options);
  }

  /** Deletes the days (in UTC) that ended by this time, and gives their dates. */
  prune(before: Date, options?: UpkeepOptions): Promise<string[]> {
    return this.backend.prune(dayOf(Math.max(0, Number(before))), options);
  }

  async close(): Promise<void> {
    await this.backend.close?.();
  }
}

/** The selected captures. If there is none, the error says what there is. */
export async function find(backend: Backend, selection: Selection): Promise<CaptureRow[]> {
  const found = select(await backend.captures(selection), selection);
  if (found.length > 0) return found;
  const newest = { last: SURVEYED };
  throw noMatch(backend.name, select(await backend.captures(newest), newest));
}
