// The inputs of one query. When one is read, the next few are given to workers.
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import type { Importer, InputSource } from "@profpipe/core";
import { optionValuesOf, replayDump } from "@profpipe/core/internal";
import type { WorkerOptions } from "./options.js";
import { type Awaiter, Pool } from "./pool.js";
import type { Job } from "./serve.js";

const MOST_WORKERS = 3;
/** This thread takes one, and V8's compiler and collector much of another. */
const TAKEN_CORES = 2;
/** About how much gzip shrinks a dump. */
const GZIP_RATIO = 10;
/** The memory that a dump takes while it is read and analysed, by its size, with room to spare. */
const MEMORY_RATIO = 6;

export class ReadAhead {
  /** Those that are still to be read. */
  readonly #coming: { readonly input: InputSource; job?: Job; answer?: Awaiter }[];
  readonly #pool: Pool;
  readonly #leastBytes: number;

  constructor(inputs: readonly InputSource[], settings: WorkerOptions) {
    const { script, workers = Math.min(availableParallelism() - TAKEN_CORES, MOST_WORKERS) } =
      settings;
    this.#coming = workers > 0 ? inputs.map((input) => ({ input })) : [];
    this.#pool = new Pool(script, workers);
    this.#leastBytes = settings.leastBytes ?? 16 * 2 ** 20;
  }

  async read(importer: Importer, ...reading: Parameters<Importer["read"]>): Promise<void> {
    const [{ name, limits, file }, out, options] = reading;
    const [code, values] = [importer.cacheable, optionValuesOf(importer, options)];
    const jobFor = (path: string): Job => ({ path, format: importer.name, code, values, limits });
    // Those before it have been read, perhaps from a cache or by another importer.
    const place = this.#coming.findIndex(({ input }) => input === name);
    const own = this.#coming.splice(0, place + 1).at(-1);
    try {
      this.#startNext(jobFor, sizeOf(name));
    } catch {
      // Workers are not allowed here.
    }

    const isAsAsked = JSON.stringify(own?.job) === JSON.stringify(jobFor(name));
    const answer = isAsAsked ? await own?.answer?.() : undefined;
    if (answer && answer.stamp === file?.stamp) return replayDump(answer.columns, importer, out);
    return importer.read(...reading);
  }

  /** One job more than there are workers, so that none of them waits. */
  #startNext(jobFor: (path: string) => Job, bytes: number): void {
    for (const next of this.#coming.slice(0, this.#pool.size + 1)) {
      if (typeof next.input !== "string") continue;
      const size = sizeOf(next.input);
      if ((bytes += size) * MEMORY_RATIO > process.availableMemory()) return;
      if (next.job || size < this.#leastBytes) continue;
      next.job = jobFor(next.input);
      next.answer = this.#pool.start(next.job);
    }
  }
}

/** As it is read. A pipe has -1, since a worker would take its data away. */
function sizeOf(path: string): number {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.size * (path.endsWith(".gz") ? GZIP_RATIO : 1) : -1;
  } catch {
    return -1;
  }
}
