import { type NoOptions, ProfpipeError, type SourcePlugin } from "@profpipe/core";
import { groupBy } from "@profpipe/core/internal";
import type { Backend, CompactOptions, KnownCapture, UpkeepOptions } from "../backend.js";
import { type CaptureRow, type Columns, type Contents, DAY_MS, type TableName } from "../schema.js";
import { select, type Selection } from "../selection.js";
import { sourceOf } from "../source.js";
import { Store } from "../store.js";
import { asDamage } from "./damaged-file.js";
import { isGone } from "./disk.js";
import { Files } from "./files.js";
import { Marker } from "./marker.js";
import { Sums } from "./sums.js";
import { ATTEMPTS, keepsChanging, type Located, Pruned, survey, unmended } from "./survey.js";
import { Upkeep } from "./upkeep.js";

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
export function folderSource(): SourcePlugin<NoOptions> {
  return sourceOf("store", (place) => folderStore(place.slice("store:".length)));
}

class Folder implements Backend {
  readonly name: string;
  readonly #files: Files;
  readonly #marker: Marker;

  constructor(folder: string) {
    this.name = folder;
    this.#files = new Files(folder);
    this.#marker = new Marker(folder, () => this.#files.hasSegments());
  }

  create(): Promise<void> {
    return this.#marker.create();
  }

  async stored(wanted: readonly bigint[]): Promise<Set<bigint>> {
    const [ids, whole] = [new Set(wanted), new Set<bigint>()];
    for (const day of await this.#files.days()) {
      const { captures } = await survey(this.#files, day, { ids, thorough: true });
      for (const { capture } of captures) if (ids.has(capture)) whole.add(capture);
    }
    return whole;
  }

  async known(wanted: readonly bigint[]): Promise<KnownCapture[]> {
    const ids = new Set(wanted);
    const known: KnownCapture[] = [];
    for (const day of await this.#files.days()) {
      const { captures, damaged } = await survey(this.#files, day, { ids });
      const all = [
        ...captures.map(({ capture, time, name }) => ({ capture, day, time, name })),
        ...damaged.flatMap((damage) => damage.captures ?? []),
      ];
      known.push(...all.filter(({ capture }) => ids.has(capture)));
    }
    return known;
  }

  async write(day: string, attempt: () => Record<TableName, Columns>): Promise<void> {
    await this.#marker.upgrade();
    for (let attempts = 1; ; attempts++) {
      try {
        return await this.#files.write(day, attempt());
      } catch (error) {
        // Pruning may remove an empty folder just as it is to be written to.
        if (!isGone(error) || attempts === ATTEMPTS) throw error;
      }
    }
  }

  async captures(selection: Selection): Promise<CaptureRow[]> {
    await this.#marker.check();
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
      captures.map((capture, rank) => ({
        ...(capture as Located),
        group,
        rank,
        isAlone: captures.length === 1,
      })),
    );
    // A reader may begin anew once for each day that a compaction merges under it.
    const days = groupBy(wanted, ({ segment }) => segment.day).size;
    for (let attempt = 0; attempt < ATTEMPTS + days; attempt++) {
      const sums = new Sums(groups.length, known);
      let day = "";
      try {
        for (const [segment, captures] of groupBy(wanted, ({ segment }) => segment)) {
          day = segment.day;
          await sums.add(this.#files, segment, captures);
        }
        return sums;
      } catch (error) {
        asDamage(error);
        wanted = await this.#findAgain(wanted, day);
      }
    }
    throw keepsChanging(this.name);
  }

  async compact(options: CompactOptions = {}): Promise<{ removed: number; written: number }> {
    await this.#marker.check();
    return new Upkeep(this, this.#files, options).compact(options);
  }

  async prune(before: string, options: UpkeepOptions = {}): Promise<string[]> {
    await this.#marker.check();
    return new Upkeep(this, this.#files, options).prune(before);
  }

  /** The labels of a lost capture are unknown, so any query of its day may have meant it. */
  async #capturesOn(day: string): Promise<readonly Located[]> {
    const found = await survey(this.#files, day);
    const damage = (await unmended(this.#files, found)).at(0);
    if (damage) throw damage.error;
    return found.captures;
  }

  /** Where the captures of this day are whole, after a merge or beside a damaged file. */
  async #findAgain<T extends Located>(wanted: readonly T[], day: string): Promise<T[]> {
    const { captures, damaged } = await survey(this.#files, day, { thorough: true });
    const whole = new Map(captures.map((row) => [row.capture, row]));
    return wanted.map((each) => {
      if (each.segment.day !== day) return each;
      const found = whole.get(each.capture);
      if (found) return { ...each, ...found };
      const damage = damaged.find(
        (damage) => damage.captures?.some(({ capture }) => capture === each.capture) ?? true,
      );
      throw damage?.error ?? new Pruned(this.name);
    });
  }
}
