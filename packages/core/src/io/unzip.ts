import { gunzip } from "#platform";
import { isProfpipeError } from "../errors.js";
import { ChunkQueue } from "../input/chunk-queue.js";
import { limitError, type Limits } from "../limits.js";
import { endsEarly, gzipError } from "./gzip-error.js";

/** A `.pb.gz` is often zipped once more on its way, by a web server or a script. */
const MOST_LAYERS = 3;
const MAGIC = [0x1f, 0x8b];

/** Unzips the queue while it begins like a gzip file. */
export async function unzipIfNeeded(
  queue: ChunkQueue,
  source: string,
  limits: Limits,
  onTrailingData?: () => void,
): Promise<ChunkQueue> {
  async function* members(zipped: ChunkQueue): AsyncIterable<Uint8Array> {
    let offset = 0;
    try {
      while (await isAtMember(zipped)) {
        for await (const chunk of gunzip(zipped)) {
          offset += chunk.length;
          if (offset > limits.unzippedBytes) throw limitError("unzippedBytes", limits, { source });
          yield chunk;
        }
      }
      const rest = await zipped.peek(MAGIC.length);
      if (rest.length === 1 && rest[0] === MAGIC[0]) {
        zipped.throwIfFailed();
        endsEarly();
      }
      if (rest.length > 0) onTrailingData?.();
    } catch (error) {
      throw isProfpipeError(error) ? error : gzipError(error, source, offset);
    }
  }

  let inner = queue;
  for (let layer = 0; layer < MOST_LAYERS && (await isAtMember(inner)); layer++) {
    inner = new ChunkQueue(members(inner));
  }
  return inner;
}

async function isAtMember(queue: ChunkQueue): Promise<boolean> {
  const start = await queue.peek(MAGIC.length);
  return MAGIC.every((byte, i) => start[i] === byte);
}
