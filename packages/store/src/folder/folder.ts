import { ProfpipeError, type SourcePlugin } from "@profpipe/core";
import { type Backend, readWhole } from "../backend.js";
import { batchesOf, BATCH_ROWS, columnsOf } from "../columns.js";
import { groupBy } from "../group-by.js";
import {
  type CaptureRow,
  type Columns,
  type Contents,
  DAY_MS,
  dayOf,
  type TableName,
} from "../schema.js";
import { compare, labelsOf, select, type Selection, valuesByLabel } from "../selection.js";
import { sourceOf } from "../source.js";
import { Store } from "../store.js";
import { Files, isGone, onlyCaptureOf, type Segment } from "./files.js";
import { decodeRows } from "./parquet.js";
import { Sums } from "./sums.js";
import { sweep } from "./sweep.js";

/** A store in a folder of Parquet files. Any number of processes may use it at once. */
export function folderStore(folder: string): Store {
  // It would be a valid path, and the captures would never reach the server that was meant.
  if (folder === "" || /^[\w+]{2,}:\/\//.test(folder)) {
    const hint = "A store is a folder, as in store:builds, or at clickhouse://HOST:PORT/DATABASE.";
    throw new ProfpipeError("usage", "this is not the name of a folder", { hint });
  }
  return new Store(new Folder(folder));
}

/** Lets a query read `store:FOLDER?LABEL=VALUE&since=7d`. */
export function folderSource(): SourcePlugin {
  return sourceOf("store", (place) => folderStore(place.slice("store:".length)));
}

interface Located extends CaptureRow {
  readonly segment: Segment;
  /** Its first row in the segment's samples. */
  readonly start: number;
}

/** How often work begins anew because another process has merged its files. */
const ATTEMPTS = 8;

class Folder implements Backend {
  readonly name: string;
  readonly #files: Files;

  constructor(folder: string) {
    this.name = folder;
    this.#files = new Files(folder);
  }

  create(): Promise<void> {
    return this.#files.create();
  }

  async stored(ids: readonly bigint[]): Promise<Set<bigint>> {
    const [wanted, found] = [new Set(ids), new Set<bigint>()];
    for (const day of await this.#files.days()) {
      await retrying(async () => {
        const segments = await this.#files.segments(day);
        const merged = segments.filter((segment) => onlyCaptureOf(segment) === undefined);
        const listed = (await this.#capturesIn(merged)).map(({ capture }) => capture);
        for (const id of [...segments.map(onlyCaptureOf), ...listed]) {
          if (id !== undefined && wanted.has(id)) found.add(id);
        }
      });
    }
    return found;
  }

  write(day: string, attempt: () => Record<TableName, Columns>): Promise<void> {
    // Pruning may remove an empty folder just as it is to be written to.
    return retrying(() => this.#files.write(day, attempt()));
  }

  async captures(selection: Selection): Promise<CaptureRow[]> {
    await this.#files.check();
    const { since = -Infinity, until = Infinity, last = Infinity } = selection;
    const found: CaptureRow[] = [];
    const ids = new Set<bigint>();
    for (const day of (await this.#files.days()).reverse()) {
      const start = Date.parse(day);
      if (ids.size >= last || start + DAY_MS <= Number(since)) break;
      if (start >= Number(until)) continue;
      for (const capture of select(await this.#capturesOn(day), selection)) {
        found.push(capture);
        ids.add(capture.capture);
      }
    }
    return found;
  }

  async read(
    groups: readonly (readonly CaptureRow[])[],
    known: ReadonlyMap<bigint, unknown>,
  ): Promise<Contents> {
    let wanted = groups.flatMap((captures, group) =>
      captures.map((capture, rank) => ({ ...(capture as Located), group, rank })),
    );
    return retrying(async (isRetry) => {
      if (isRetry) wanted = await this.#findAgain(wanted);
      const sums = new Sums(groups.length, known);
      for (const [segment, captures] of groupBy(wanted, ({ segment }) => segment)) {
        const ranges = captures.map((each) => ({ ...each, end: each.start + each.row_count }));
        await sums.add(this.#files, segment, ranges);
      }
      return sums;
    });
  }

  async compact(): Promise<{ removed: number; written: number }> {
    await this.#files.check();
    const done = { removed: 0, written: 0 };
    for (const day of await this.#files.days()) {
      const small = [...groupBy(await this.#capturesOn(day), ({ segment }) => segment)].filter(
        ([, captures]) => captures.reduce((sum, each) => sum + each.row_count, 0) < BATCH_ROWS / 2,
      );
      if (small.length < 2) continue;
      const captures = select(
        small.flatMap(([, captures]) => captures),
        {},
      );
      try {
        for (const batch of batchesOf(byLabels(captures))) {
          const contents = await readWhole(this, batch);
          await this.write(day, () => columnsOf(batch, contents));
          done.written++;
        }
      } catch (error) {
        if (error instanceof Pruned) continue;
        throw error;
      }
      // Until now each capture was there twice, which readers count once.
      for (const [segment] of small) await this.#files.remove(segment);
      done.removed += small.length;
    }
    await sweep(this.#files);
    return done;
  }

  async prune(before: string): Promise<string[]> {
    await this.#files.check();
    const pruned: string[] = [];
    for (const day of (await this.#files.days()).filter((each) => each < before)) {
      const segments = await this.#files.segments(day);
      for (const segment of segments) await this.#files.remove(segment);
      if (segments.length > 0) pruned.push(day);
    }
    await sweep(this.#files);
    return pruned;
  }

  #capturesOn(day: string): Promise<Located[]> {
    return retrying(async () => this.#capturesIn(await this.#files.segments(day)));
  }

  async #capturesIn(segments: readonly Segment[]): Promise<Located[]> {
    const found: Located[] = [];
    for (const segment of segments) {
      let start = 0;
      for (const row of await this.#files.read("captures", segment, decodeRows<CaptureRow>)) {
        found.push({ ...row, segment, start });
        start += row.row_count;
      }
    }
    return found;
  }

  /** Where these captures are after a merge. */
  async #findAgain<T extends Located>(captures: readonly T[]): Promise<T[]> {
    const now = new Map<bigint, Located>();
    for (const day of new Set(captures.map(({ time }) => dayOf(time)))) {
      for (const row of await this.#capturesOn(day)) now.set(row.capture, row);
    }
    if (!captures.every(({ capture }) => now.has(capture))) throw new Pruned(this.name);
    return captures.map((each) => ({ ...each, ...now.get(each.capture) }));
  }
}

class Pruned extends ProfpipeError {
  constructor(source: string) {
    super("unreadable", "captures were pruned while they were read", {
      source,
      hint: "Try again.",
    });
  }
}

async function retrying<T>(work: (isRetry: boolean) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work(attempt > 1);
    } catch (error) {
      if (!isGone(error) || attempt === ATTEMPTS) throw error;
    }
  }
}

/** Puts together what a query is likely to select: by the label with the fewest values first. */
function byLabels(captures: readonly CaptureRow[]): CaptureRow[] {
  const names = [...valuesByLabel(captures)].sort(([, a], [, b]) => a.size - b.size);
  const keyOf = (capture: CaptureRow): string => {
    const labels = labelsOf(capture);
    return JSON.stringify(names.map(([name]) => labels[name]));
  };
  const sorted = [...groupBy(captures, keyOf)].sort(([a], [b]) => compare(a, b));
  return sorted.flatMap(([, alike]) => alike);
}
