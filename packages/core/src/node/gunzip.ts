import { once } from "node:events";
import type { InflateRaw } from "node:zlib";
import { isProfpipeError, messageOf, ProfpipeError } from "../errors.js";
import { ChunkQueue } from "../input/chunk-queue.js";
import { TRUNCATED_HINT } from "../input/create-input.js";
import { limitError, type Limits } from "../limits.js";
import { codeOf } from "./system-error.js";

/** Deflate expands at most a thousandfold, so one slice's output stays within 32 MiB. */
const SLICE_BYTES = 1 << 15;

/** A `.pb.gz` is often zipped once more on its way, by a web server or a script. */
const MOST_LAYERS = 3;

/** The bits that announce a header's optional fields, in RFC 1952. */
const Flag = { checksum: 2, extra: 4, name: 8, comment: 16 } as const;

/** Unzips the queue while it begins like a gzip file. */
export async function gunzipIfNeeded(
  queue: ChunkQueue,
  source: string,
  limits: Limits,
  onTrailingData?: () => void,
): Promise<ChunkQueue> {
  let inner = queue;
  for (let layer = 0; layer < MOST_LAYERS && (await isAtMember(inner)); layer++) {
    inner = new ChunkQueue(gunzip(inner, source, limits, onTrailingData));
  }
  return inner;
}

async function isAtMember(queue: ChunkQueue): Promise<boolean> {
  const [first, second] = await queue.peek(2);
  return first === 0x1f && second === 0x8b;
}

// Member by member, because zlib's Gunzip stops silently at padding between two, and loses the end
// of its output when other data follows the last.
async function* gunzip(
  queue: ChunkQueue,
  source: string,
  limits: Limits,
  onTrailingData?: () => void,
): AsyncIterable<Uint8Array> {
  const { crc32, createInflateRaw } = await import("node:zlib");
  let offset = 0;
  try {
    do {
      await skipHeader(queue);
      const start = offset;
      let checksum = 0;
      for await (const chunk of inflate(queue, createInflateRaw({ chunkSize: 1 << 18 }))) {
        offset += chunk.length;
        if (offset > limits.unzippedBytes) throw limitError("unzippedBytes", limits, { source });
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
      const trailer = await take(queue, 8);
      if (trailer.readUint32LE(0) !== checksum) throw new Error("incorrect data check");
      if (trailer.readUint32LE(4) !== (offset - start) >>> 0) throw new Error("incorrect length");
      await skipUntil(queue, (byte) => byte !== 0);
    } while (await isAtMember(queue));
    const rest = await queue.peek(2);
    // The first byte of a further member.
    if (rest.length === 1 && rest[0] === 0x1f) await take(queue, 2);
    if (rest.length > 0) onTrailingData?.();
  } catch (error) {
    throw isProfpipeError(error) ? error : gzipError(error, source, offset);
  }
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

function endsEarly(): never {
  throw Object.assign(new Error("unexpected end of file"), { code: "Z_BUF_ERROR" });
}

function gzipError(cause: unknown, source: string, offset: number): ProfpipeError {
  const details = { source, position: { offset }, cause };
  return codeOf(cause) === "Z_BUF_ERROR"
    ? new ProfpipeError("truncated", "the gzip data ends early", {
        ...details,
        hint: TRUNCATED_HINT,
      })
    : new ProfpipeError("malformed", `the gzip data is damaged (${messageOf(cause)})`, details);
}
