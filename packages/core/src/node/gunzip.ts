import { messageOf, ProfpipeError } from "../errors.js";
import { ChunkQueue } from "../input/chunk-queue.js";
import { TRUNCATED_HINT } from "../input/create-input.js";
import { limitError, type Limits } from "../limits.js";
import { codeOf } from "./system-error.js";

/** Deflate expands at most a thousandfold, so one slice's output stays within 32 MiB. */
const SLICE_BYTES = 1 << 15;

/** A `.pb.gz` is often zipped once more on its way, by a web server or a script. */
const MOST_LAYERS = 3;

/** Unzips the queue while it begins like a gzip file. */
export async function gunzipIfNeeded(
  queue: ChunkQueue,
  source: string,
  limits: Limits,
): Promise<ChunkQueue> {
  let inner = queue;
  for (let layer = 0; layer < MOST_LAYERS; layer++) {
    const [first, second] = await inner.peek(2);
    if (first !== 0x1f || second !== 0x8b) break;
    inner = new ChunkQueue(gunzip(inner, source, limits));
  }
  return inner;
}

// Driven by hand: a pipeline drops what it has buffered when it fails, and a partial result needs it.
async function* gunzip(
  queue: ChunkQueue,
  source: string,
  limits: Limits,
): AsyncIterable<Uint8Array> {
  const { createGunzip } = await import("node:zlib");
  const zlib = createGunzip({ chunkSize: 1 << 18 });
  const ready: Uint8Array[] = [];
  let offset = 0;
  let failure: unknown;
  let ended = false;
  let wake = (): void => {};
  zlib.on("data", (chunk: Buffer) => {
    ready.push(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.length));
  });
  zlib.on("error", (error) => {
    failure = error;
    ended = true;
    wake();
  });
  zlib.on("end", () => {
    ended = true;
    wake();
  });

  function* drain(): Iterable<Uint8Array> {
    for (const chunk of ready.splice(0)) {
      offset += chunk.length;
      if (offset > limits.unzippedBytes) throw limitError("unzippedBytes", limits, { source });
      yield chunk;
    }
  }

  function start(action: (done: () => void) => void): Promise<void> {
    return new Promise((resolve) => (ended ? resolve() : action((wake = resolve))));
  }

  try {
    for await (const chunk of queue) {
      for (let at = 0; at < chunk.length && !ended; at += SLICE_BYTES) {
        // zlib works on another thread while the parser takes the previous slice.
        const written = start((done) => zlib.write(chunk.subarray(at, at + SLICE_BYTES), done));
        yield* drain();
        await written;
      }
      if (ended) break;
    }
    await start(() => zlib.end());
    yield* drain();
  } finally {
    zlib.destroy();
  }
  if (failure !== undefined) throw gzipError(failure, source, offset);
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
