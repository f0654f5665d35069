import { once } from "node:events";
import type { InflateRaw } from "node:zlib";
import type { ChunkQueue } from "../input/chunk-queue.js";
import { endsEarly } from "../io/gzip-error.js";

/** Deflate expands at most a thousandfold, so one slice's output stays within 32 MiB. */
const SLICE_BYTES = 1 << 15;

/** The bits that announce a header's optional fields, in RFC 1952. */
const Flag = { checksum: 2, extra: 4, name: 8, comment: 16 } as const;

/**
 * Unzips the member at the head of the queue, and leaves what follows it there. zlib's own Gunzip
 * stops silently at padding between two members, and loses the end of its output when other data
 * follows the last.
 */
export async function* gunzip(queue: ChunkQueue): AsyncIterable<Uint8Array> {
  const { crc32, createInflateRaw } = await import("node:zlib");
  await skipHeader(queue);
  let length = 0;
  let checksum = 0;
  for await (const chunk of inflate(queue, createInflateRaw({ chunkSize: 1 << 18 }))) {
    length += chunk.length;
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  const trailer = await take(queue, 8);
  if (trailer.readUint32LE(0) !== checksum) throw new Error("incorrect data check");
  if (trailer.readUint32LE(4) !== length >>> 0) throw new Error("incorrect length");
  await skipUntil(queue, (byte) => byte !== 0);
}

async function skipHeader(queue: ChunkQueue): Promise<void> {
  const [, , method, flags] = await take(queue, 10);
  if (method !== 8) throw new Error("unknown compression method");
  if (flags & Flag.extra) await take(queue, (await take(queue, 2)).readUint16LE());
  for (const text of [Flag.name, Flag.comment]) {
    if (!(flags & text)) continue;
    await skipUntil(queue, (byte) => byte === 0);
    await take(queue, 1);
  }
  if (flags & Flag.checksum) await take(queue, 2);
}

/**
 * Inflates one member's data, and leaves what follows it in the queue. It is driven by hand, since
 * a pipeline drops what it has buffered when it fails, and a partial result needs that.
 */
async function* inflate(queue: ChunkQueue, zlib: InflateRaw): AsyncIterable<Uint8Array> {
  const ready: Uint8Array[] = [];
  let failure: Error | undefined;
  let wake = (): void => {};
  zlib.on("data", (chunk: Buffer) => {
    ready.push(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.length));
  });
  zlib.on("error", (error) => {
    failure = error;
    wake();
  });

  try {
    for (let given = 0; given === zlib.bytesWritten && !failure;) {
      const chunk = (await queue.next()) ?? endsEarly();
      const slice = chunk.subarray(0, SLICE_BYTES);
      // zlib works on another thread while the parser takes the previous slice.
      const earlier = ready.splice(0);
      const written = new Promise<void>((done) => zlib.write(slice, (wake = () => done())));
      yield* earlier;
      await written;
      queue.unshift(chunk.subarray(zlib.bytesWritten - given));
      given += slice.length;
    }
    if (!failure && !zlib.readableEnded) await once(zlib, "end");
  } catch (error) {
    failure = error as Error;
  } finally {
    zlib.destroy();
  }
  yield* ready;
  if (failure) throw failure;
}

async function take(queue: ChunkQueue, count: number): Promise<Buffer> {
  const bytes = Buffer.from(await queue.peek(count));
  if (bytes.length < count) {
    queue.throwIfFailed();
    endsEarly();
  }
  queue.drop(count);
  return bytes;
}

async function skipUntil(queue: ChunkQueue, isWanted: (byte: number) => boolean): Promise<void> {
  for await (const chunk of queue) {
    const at = chunk.findIndex(isWanted);
    if (at >= 0) return queue.unshift(chunk.subarray(at));
  }
}
