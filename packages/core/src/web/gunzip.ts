import type { ChunkQueue } from "../input/chunk-queue.js";
import { endsEarly } from "../io/gzip-error.js";

/** Unzips one gzip member. The host refuses data that follows it. */
export async function* gunzip(queue: ChunkQueue): AsyncIterable<Uint8Array> {
  const { readable, writable } = new DecompressionStream("gzip");
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  let isFed = false;
  async function feed(): Promise<void> {
    for await (const chunk of queue) await writer.write(chunk);
    isFed = true;
    await writer.close();
  }
  // Either way the failure comes back to the reader.
  feed().catch((error: unknown) => writer.abort(error).catch(() => undefined));
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      yield next.value as Uint8Array;
    }
  } catch (error) {
    // Hosts word their errors differently, but only a missing end shows after the last byte.
    if (isFed) endsEarly();
    throw error;
  } finally {
    reader.cancel().catch(() => undefined);
  }
}
