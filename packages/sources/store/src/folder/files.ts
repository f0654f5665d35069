// The files of a store's segments.
//
// A segment counts while its file in `captures` is there. Before that, and afterwards, the file has
// a hidden name that marks the segment as being added or removed. One rename leads from each state
// to the next, so other files with neither that file nor a mark show that it was lost.
import { rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cached } from "@profpipe/core/internal";
import type { KnownCapture } from "../backend.js";
import { type Columns, type TableName, TABLES } from "../schema.js";
import { BLANK_CHECKSUM, fillChecksum, verifyChecksum } from "./checksum.js";
import { asDamage, decoding } from "./damaged-file.js";
import { bytesOf, isGone, move, namesIn, remove, statsOf, syncFolders, write } from "./disk.js";
import { checkPages } from "./pages.js";
import { encode, footerOf, isTable } from "./parquet.js";
import { type Mark, markedName, newSegment, parseName, type Segment } from "./segment.js";

export const TABLE_NAMES: readonly TableName[] = Object.keys(TABLES) as TableName[];
const DATA_TABLES = TABLE_NAMES.filter((table) => table !== "captures");
/** Under this key each of the other files lists the captures, in case their own file is lost. */
const LISTED_CAPTURES = "profpipe.captures";

/** A segment as it was found. */
export interface Found extends Segment {
  /** One that is `lost` lacks its file in `captures`, and nobody is at work on it. */
  readonly state: "finished" | "adding" | "removing" | "lost";
  /** With drafts and marks. */
  readonly paths: readonly string[];
}

interface Entry {
  readonly table: TableName;
  readonly mark?: Mark;
  readonly path: string;
}

export class Files {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  path(table: TableName, segment: Segment, mark?: Mark): string {
    return join(this.#folder(table, segment.day), mark ? markedName(segment, mark) : segment.file);
  }

  /** Oldest first. */
  async days(): Promise<string[]> {
    const names = await Promise.all(TABLE_NAMES.map((table) => namesIn(join(this.root, table))));
    const days = names.flat().flatMap((name) => /^day=(\d{4}-\d\d-\d\d)$/.exec(name)?.[1] ?? []);
    return [...new Set(days)].sort();
  }

  async hasSegments(): Promise<boolean> {
    for (const day of await this.days()) {
      if ((await this.segments(day)).some((segment) => this.isOurs(segment))) return true;
    }
    return false;
  }

  async segments(day: string): Promise<Found[]> {
    const all = new Map<string, { segment: Segment; entries: Entry[] }>();
    // A listing of `captures` that overlaps a merge can miss both the old file and the new one.
    for (const table of [...TABLE_NAMES, "captures" as const]) {
      const folder = this.#folder(table, day);
      for (const name of await namesIn(folder)) {
        const [segment, mark] = parseName(day, name) ?? [];
        if (!segment) continue;
        const { entries } = cached(all, segment.file, () => ({ segment, entries: [] }));
        entries.push({ table, mark, path: join(folder, name) });
      }
    }
    return [...all.values()].flatMap(({ segment, entries }) => {
      const paths = [...new Set(entries.map(({ path }) => path))];
      const state = this.#stateOf(segment, entries);
      const found = state && { ...segment, state, paths };
      // With a file in every table it is ours to read, however damaged they are.
      return found && (paths.length >= TABLE_NAMES.length || this.isOurs(found)) ? [found] : [];
    });
  }

  /** A name of layout 1 is only a number, so a file of that name must also have our columns. */
  isOurs(segment: Found): boolean {
    const paths = TABLE_NAMES.map((table) => this.path(table, segment));
    if (segment.layout === 2 || segment.paths.some((path) => !paths.includes(path))) return true;
    return TABLE_NAMES.some((table, i) => {
      try {
        const file = bufferOf(bytesOf(paths[i]));
        // With a checksum it is the user's copy of a newer file.
        return isTable(table, file) && !(BLANK_CHECKSUM.key in footerOf(file));
      } catch {
        return false;
      }
    });
  }

  /** The first link or other odd entry on the way to a segment's files. What it leads to may be another's. */
  linkIn({ paths }: Found): string | undefined {
    const folders = paths.flatMap((path) => [dirname(dirname(path)), dirname(path)]);
    return (
      folders.find((folder) => statsOf(folder)?.isDirectory() === false) ??
      paths.find((path) => statsOf(path)?.isFile() === false)
    );
  }

  /** False once another process has merged or pruned it. */
  isFinished(segment: Segment): boolean {
    return statsOf(this.path("captures", segment)) !== undefined;
  }

  /** The Parquet library gets no byte before the file is checked. */
  async read<T>(
    table: TableName,
    segment: Segment,
    decode: (file: ArrayBuffer) => T | Promise<T>,
  ): Promise<T> {
    const path = this.path(table, segment);
    const bytes = bytesOf(path);
    return decoding(path, () => {
      const file = bufferOf(bytes);
      if (segment.layout === 2) verifyChecksum(bytes, placeOf(table, segment));
      else checkPages(table, file);
      return decode(file);
    });
  }

  /** The captures of a segment of layout 2, by any of its other files that is whole. */
  async listedCaptures(segment: Segment): Promise<KnownCapture[] | undefined> {
    for (const table of DATA_TABLES) {
      const footer = await this.read(table, segment, footerOf).catch(asDamage);
      if (footer instanceof Error) continue;
      const rows = JSON.parse(footer[LISTED_CAPTURES]) as [string, number, string][];
      return rows.map(([id, time, name]) => ({
        capture: BigInt(id),
        day: segment.day,
        time,
        name,
      }));
    }
    return undefined;
  }

  async write(day: string, tables: Record<TableName, Columns>): Promise<void> {
    const { capture: ids, time, name } = tables.captures;
    const segment = newSegment(day, ids as bigint[]);
    const value = JSON.stringify(ids.map((id, i) => [String(id), time[i], name[i]]));
    const encoded = (table: TableName): Buffer => {
      const listed = table === "captures" ? [] : [{ key: LISTED_CAPTURES, value }];
      const bytes = encode(table, tables[table], [...listed, BLANK_CHECKSUM]);
      return fillChecksum(bytes, placeOf(table, segment));
    };
    const adding = this.path("captures", segment, "adding");
    const foldersOf = (table: TableName): string[] => [
      this.#folder(table, day),
      join(this.root, table),
    ];
    try {
      await write(adding, encoded("captures"));
      await syncFolders(foldersOf("captures"));
      for (const table of DATA_TABLES) {
        await write(this.path(table, segment, "draft"), encoded(table));
        await move(this.path(table, segment, "draft"), this.path(table, segment));
      }
      await syncFolders([...DATA_TABLES.flatMap(foldersOf), this.root]);
      await move(adding, this.path("captures", segment));
    } catch (error) {
      await this.#abandon(segment).catch(() => {});
      throw error;
    }
    await syncFolders([dirname(adding)]);
  }

  /**
   * Removes segments of one day, and then its folders if they are empty.
   *
   * @param onRemoved - Not called for one that another process has finished or taken meanwhile.
   */
  async remove(
    day: string,
    segments: readonly Found[],
    onRemoved: (segment: Found) => void,
  ): Promise<void> {
    const marked: Found[] = [];
    for (const segment of segments) {
      if (!(await this.#markRemoving(segment))) continue;
      marked.push(segment);
      onRemoved(segment);
    }
    if (marked.length === 0) return;
    const folders = TABLE_NAMES.map((table) => this.#folder(table, day));
    const marks = new Set(marked.map((segment) => this.path("captures", segment, "removing")));
    await syncFolders([this.#folder("captures", day)]);
    for (const path of marked.flatMap(({ paths }) => paths)) {
      if (!marks.has(path) && statsOf(path)) await remove(path);
    }
    await syncFolders(folders);
    for (const path of marks) await remove(path);
    // This fails unless the folder is empty.
    for (const folder of folders) await rmdir(folder).catch(() => {});
  }

  #folder(table: TableName, day: string): string {
    return join(this.root, table, `day=${day}`);
  }

  /** It is `undefined` if the segment changed under the listing. */
  #stateOf(segment: Segment, entries: readonly Entry[]): Found["state"] | undefined {
    const marks = entries.filter(({ table }) => table === "captures").map(({ mark }) => mark);
    if (marks.includes(undefined)) return "finished";
    if (marks.includes("removing")) return "removing";
    // A writer of layout 1 set no mark. It wrote the samples and then at once the captures' draft.
    const evidence = entries.filter(
      ({ table, mark }) => !mark && (segment.layout === 2 || table === "samples"),
    );
    if (marks.length > 0 || evidence.length === 0) return "adding";
    // In the order of a segment's life, so that it cannot slip between two looks.
    const states = ["adding", undefined, "removing"] as const;
    if (states.some((mark) => statsOf(this.path("captures", segment, mark)))) return undefined;
    return evidence.some(({ path }) => statsOf(path)) ? "lost" : undefined;
  }

  async #markRemoving(segment: Found): Promise<boolean> {
    const [adding, finished, removing] = (["adding", undefined, "removing"] as const).map((mark) =>
      this.path("captures", segment, mark),
    );
    if (segment.state === "removing") return true;
    // Taking the mark of a writer that was only slow makes it begin anew.
    const from = [finished, adding].find((path) => segment.paths.includes(path));
    try {
      await (from ? move(from, removing) : write(removing, ""));
      return true;
    } catch (error) {
      if (isGone(error)) return false;
      throw error;
    }
  }

  /** Takes back a write that failed. It renames nothing, since the disk may be full. */
  async #abandon(segment: Segment): Promise<void> {
    for (const table of DATA_TABLES) {
      await remove(this.path(table, segment, "draft"));
      await remove(this.path(table, segment));
    }
    await syncFolders(DATA_TABLES.map((table) => this.#folder(table, segment.day)));
    await remove(this.path("captures", segment, "adding"));
  }
}

function placeOf(table: TableName, { day, file }: Segment): string {
  return `${table}/day=${day}/${file}`;
}

function bufferOf(bytes: Buffer): ArrayBuffer {
  return new Uint8Array(bytes).buffer;
}
