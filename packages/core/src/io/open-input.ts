import { ChunkQueue } from "../input/chunk-queue.js";
import { toUtf8 } from "../input/encoding.js";
import type { Limits } from "../limits.js";
import { checkMemory } from "../util/check-memory.js";
import type { OpenSource } from "./open-source.js";
import { unzipIfNeeded } from "./unzip.js";

/** How far the reading of one input has got. */
export interface Progress {
  readonly source: string;
  /** Bytes read, before unzipping. */
  readonly bytes: number;
  /** Bytes in all, where that is known. */
  readonly size: number | undefined;
}

interface DecodeListeners {
  readonly onProgress?: (progress: Progress) => void;
  /** Called when gzip data is followed by something else, which is not read. */
  readonly onTrailingData?: () => void;
}

/** The source's bytes, unzipped and as UTF-8. */
export async function decodeSource(
  source: OpenSource,
  limits: Limits,
  { onProgress, onTrailingData }: DecodeListeners = {},
): Promise<ChunkQueue> {
  const raw = new ChunkQueue(onProgress ? withProgress(source, onProgress) : source.chunks);
  const queue = await toUtf8(await unzipIfNeeded(raw, source.name, limits, onTrailingData));
  // A source that gives nothing but an error, such as a folder, has no format to detect.
  if ((await queue.peek(1)).length === 0) queue.throwIfFailed();
  return queue;
}

/** The bytes of input that count as one object for the memory guard. */
const BYTES_PER_OBJECT = 64;

/** Pulls chunks until `signal` aborts or memory runs short. */
export function guardedReader(
  queue: ChunkQueue,
  signal: AbortSignal,
): () => Promise<Uint8Array | undefined> {
  return async () => {
    signal.throwIfAborted();
    const chunk = await queue.next();
    signal.throwIfAborted();
    checkMemory((chunk?.length ?? 0) / BYTES_PER_OBJECT);
    return chunk;
  };
}

async function* withProgress(
  { name, size, chunks }: OpenSource,
  onProgress: (progress: Progress) => void,
): AsyncIterable<Uint8Array> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    onProgress({ source: name, bytes, size });
    yield chunk;
  }
}
