import { ChunkQueue } from "../input/chunk-queue.js";
import { toUtf8 } from "../input/encoding.js";
import type { Limits } from "../limits.js";
import { gunzipIfNeeded } from "./gunzip.js";
import { checkMemory } from "./memory-guard.js";
import type { OpenSource } from "./source.js";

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
  const queue = await toUtf8(await gunzipIfNeeded(raw, source.name, limits, onTrailingData));
  // A source that gives nothing but an error, such as a folder, has no format to detect.
  if ((await queue.peek(1)).length === 0) queue.throwIfFailed();
  return queue;
}

/** A byte of a file whose stacks all differ can take a hundred bytes of the heap. */
const BYTES_BETWEEN_MEMORY_CHECKS = 1 << 18;

/** Pulls chunks until `signal` aborts or memory runs short. */
export function guardedReader(
  queue: ChunkQueue,
  source: string,
  signal: AbortSignal,
): () => Promise<Uint8Array | undefined> {
  let unchecked = 0;
  return async () => {
    signal.throwIfAborted();
    const chunk = await queue.next();
    signal.throwIfAborted();
    unchecked += chunk?.length ?? 0;
    if (unchecked >= BYTES_BETWEEN_MEMORY_CHECKS) {
      unchecked = 0;
      await checkMemory(source);
    }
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
