// The files of one thread's heap dumps.
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { dumpName, outOfMemoryName } from "../dump-folder.js";
import type { KeptFiles } from "../kept-files.js";

/** A peak has not passed if a later dump has this share of it. */
const STILL_HIGH = 0.8;

/** Keeps every dump that was taken in turn, and of the others the highest. */
export class DumpFiles {
  readonly #folder: string;
  readonly #kept: KeptFiles;
  #count = 0;
  #peak: { path: string; bytes: number } | undefined;
  #last: string | undefined;
  #bytesInTurn = 0;

  constructor(folder: string, kept: KeptFiles) {
    this.#folder = folder;
    this.#kept = kept;
  }

  async add(draft: string, bytes: number, isPeak: boolean): Promise<void> {
    await mkdir(this.#folder, { recursive: true });
    const number = this.#nextNumber();
    const path = join(this.#folder, dumpName(number, isPeak ? "peak" : ""));
    if (this.#peak && (isPeak || bytes >= this.#peak.bytes * STILL_HIGH)) {
      await this.#kept.release(this.#peak.path);
      this.#peak = undefined;
    }
    await this.#kept.hold(path, draft);
    this.#last = path;
    if (isPeak) this.#peak = { path, bytes };
    else [this.#count, this.#bytesInTurn] = [number, bytes];
  }

  /**
   * A peak that lasts until the program ends has not passed, and becomes a dump in turn.
   * Gives how many of the bytes that were alive just before the end are in no such dump.
   */
  async beforeExit(alive: number, atExit: number): Promise<number> {
    const peak = this.#peak;
    if (peak && atExit < peak.bytes * STILL_HIGH && alive >= peak.bytes * STILL_HIGH) {
      [this.#count, this.#bytesInTurn, this.#peak] = [this.#nextNumber(), peak.bytes, undefined];
      await this.#kept.release(peak.path, join(this.#folder, dumpName(this.#count)));
    }
    return Math.max(0, alive - Math.max(this.#bytesInTurn, atExit));
  }

  #nextNumber(): number {
    let number = this.#count + 1;
    while (existsSync(join(this.#folder, dumpName(number)))) number++;
    return number;
  }

  async markOutOfMemory(): Promise<void> {
    if (this.#last) await this.#kept.release(this.#last, outOfMemoryName(this.#last));
  }
}

/** Puts our member into the header, behind the `meta` by which readers know the format. */
export function copyWithMember(from: string, to: string, member: object): Promise<void> {
  async function* insert(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer | string> {
    let isFirst = true;
    for await (const chunk of chunks) {
      const at = isFirst ? chunk.indexOf('"node_count"') : -1;
      isFirst = false;
      if (at < 0) yield chunk;
      else
        yield* [chunk.subarray(0, at), `"profpipe":${JSON.stringify(member)},`, chunk.subarray(at)];
    }
  }
  // Node.js may have kept the dump from other users, since it holds all the program's data.
  const copy = createWriteStream(to, { mode: 0o600 });
  return pipeline(createReadStream(from, { highWaterMark: 2 ** 20 }), insert, copy);
}
