// The files of a store. A segment is one file in each table's folder for a day, and stands alone.
import { readFileSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isProfpipeError, ProfpipeError, unreadable, unwritable } from "@profpipe/core";
import { randomId } from "../ids.js";
import { checkVersion, type Columns, STORE_VERSION, type TableName, TABLES } from "../schema.js";
import { encode } from "./parquet.js";

export const TABLE_NAMES: readonly TableName[] = Object.keys(TABLES) as TableName[];
const VERSION_FILE = "profpipe-store.json";
/** A random number and, if the segment has only one capture, that one's id. */
const SEGMENT = /^\d+(?:-(\d+))?\.parquet$/;

export interface Segment {
  readonly day: string;
  readonly file: string;
}

/** True if a file was not found. Another process may have merged or pruned it. */
export function isGone(error: unknown): boolean {
  const cause = isProfpipeError(error) ? error.cause : error;
  return (cause as NodeJS.ErrnoException | undefined)?.code === "ENOENT";
}

export function onlyCaptureOf({ file }: Segment): bigint | undefined {
  const id = SEGMENT.exec(file)?.[1];
  return id === undefined ? id : BigInt(id);
}

export class Files {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  async check(): Promise<void> {
    const path = join(this.root, VERSION_FILE);
    const text = await readFile(path, "utf8").catch((error: unknown) => {
      if (!isGone(error)) throw unreadable(this.root, error);
      const hint = "`profpipe store add` makes one.";
      throw new ProfpipeError("unreadable", "there is no store here", { source: this.root, hint });
    });
    const version = await decoding(path, async () => {
      const { storeVersion } = JSON.parse(text) as { storeVersion?: number };
      if (typeof storeVersion !== "number") throw new Error("it has no storeVersion");
      return storeVersion;
    });
    checkVersion(version, this.root);
  }

  async create(): Promise<void> {
    const names = await namesIn(this.root);
    if (names.includes(VERSION_FILE)) return this.check();
    // Another writer may be making the store just now.
    const isOurs = (name: string): boolean => /^\.|^lost\+found$/.test(name) || name in TABLES;
    if (!names.every(isOurs)) {
      const hint = "Name a new or empty folder. The store comes first, and then the captures.";
      const reason = "this folder has other files, and is no store";
      throw new ProfpipeError("usage", reason, { source: this.root, hint });
    }
    await publish(join(this.root, VERSION_FILE), `{ "storeVersion": ${STORE_VERSION} }\n`);
  }

  folder(table: TableName, day: string): string {
    return join(this.root, table, `day=${day}`);
  }

  path(table: TableName, { day, file }: Segment): string {
    return join(this.folder(table, day), file);
  }

  /** Oldest first. */
  async days(table: TableName = "captures"): Promise<string[]> {
    const names = await namesIn(join(this.root, table));
    return names.flatMap((name) => /^day=(\d{4}-\d\d-\d\d)$/.exec(name)?.[1] ?? []).sort();
  }

  /** The segments that are whole. */
  async segments(day: string): Promise<Segment[]> {
    const folder = this.folder("captures", day);
    // A listing that overlaps a merge can miss both the old file and the new one.
    const names = new Set([...(await namesIn(folder)), ...(await namesIn(folder))]);
    return [...names].filter((file) => SEGMENT.test(file)).map((file) => ({ day, file }));
  }

  /** Reads a file whole, so that it cannot go away meanwhile, and decodes it. */
  async read<T>(
    table: TableName,
    segment: Segment,
    decode: (file: ArrayBuffer) => Promise<T>,
  ): Promise<T> {
    const path = this.path(table, segment);
    let bytes: Uint8Array;
    try {
      // On a thousand small files this is several times as fast as the promises are.
      bytes = readFileSync(path);
    } catch (error) {
      throw unreadable(path, error);
    }
    return decoding(path, () => decode(new Uint8Array(bytes).buffer));
  }

  async write(day: string, tables: Record<TableName, Columns>): Promise<void> {
    const ids = tables.captures.capture as bigint[];
    const segment = { day, file: `${randomId()}${ids.length === 1 ? `-${ids[0]}` : ""}.parquet` };
    try {
      for (const table of TABLE_NAMES) {
        await publish(this.path(table, segment), encode(table, tables[table]));
      }
    } catch (error) {
      await this.remove(segment).catch(() => {});
      throw error;
    }
  }

  async remove(segment: Segment): Promise<void> {
    for (const table of TABLE_NAMES.toReversed()) await remove(this.path(table, segment));
  }
}

/** A folder that is not there has nothing in it. */
export async function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch((error: unknown) => {
    if (isGone(error)) return [];
    throw unreadable(folder, error);
  });
}

export async function remove(path: string): Promise<void> {
  await rm(path, { force: true }).catch((error: unknown) => {
    throw unwritable(path, error);
  });
}

/** Makes a file appear whole. Other engines skip the draft, since its name begins with a dot. */
async function publish(path: string, data: Uint8Array | string): Promise<void> {
  const draft = join(dirname(path), `.${basename(path)}.${randomId()}.draft`);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, data, { flush: true });
    await rename(draft, path);
  } catch (error) {
    await remove(draft).catch(() => {});
    throw unwritable(dirname(path), error);
  }
}

async function decoding<T>(source: string, decode: () => Promise<T>): Promise<T> {
  return decode().catch((cause: unknown) => {
    if (isProfpipeError(cause)) throw cause;
    const reason = `this file of the store is damaged: ${(cause as Error).message}`;
    throw new ProfpipeError("malformed", reason, { source, cause });
  });
}
