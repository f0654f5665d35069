import { type Importer, type Limits, type Query, read } from "@profpipe/core";
import { type DumpColumns, recordDump } from "@profpipe/core/internal";

export interface Job {
  readonly path: string;
  /** The importer's name, and its `cacheable`. */
  readonly format: string;
  readonly code: string | undefined;
  readonly values: Query;
  readonly limits: Limits;
}

export interface Answer {
  readonly stamp: string | undefined;
  readonly columns: DumpColumns;
}

/**
 * Makes a worker's script read heap dumps for {@link heapWorkers}.
 *
 * @example
 * ```ts
 * serveHeaps(formats());
 * ```
 */
export function serveHeaps(importers: readonly Importer[]): void {
  // An import would slow the start of every program that might use workers.
  const { parentPort } = process.getBuiltinModule("node:worker_threads");
  let latest = Promise.resolve();
  parentPort?.on("message", (job: Job) => {
    latest = latest.then(async () => {
      const answer = await answerOf(job, importers).catch(() => undefined);
      parentPort?.postMessage(answer, [...new Set(buffersIn(answer))]);
    });
  });
}

/** The typed arrays of columns are in plain objects, and never in lists. */
function buffersIn(part: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(part)) return [part.buffer as ArrayBuffer];
  const isPlain = part && Object.getPrototypeOf(part) === Object.prototype;
  return isPlain ? Object.values(part).flatMap(buffersIn) : [];
}

async function answerOf(job: Job, importers: readonly Importer[]): Promise<Answer | undefined> {
  const importer = importers.find((each) => each.name === job.format);
  if (!importer || importer.cacheable !== job.code) return undefined;
  let answer: Answer | undefined;
  const recording: Importer["read"] = async (...reading) => {
    const columnsOf = await recordDump(importer, reading);
    answer = columnsOf && { stamp: reading[0].file?.stamp, columns: columnsOf() };
  };
  const { path, values: options, limits } = job;
  await read(path, { ...importer, read: recording }, { options, limits }).forEach(() => {});
  return answer;
}
