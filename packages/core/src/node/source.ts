import { type FileHandle, open } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { ProfpipeError } from "../errors.js";
import { systemReason } from "./system-error.js";

/** Bytes, or a stream of them: a Node.js or web stream, or any iterable of chunks. */
export type Data = Uint8Array | AsyncIterable<Uint8Array | string>;

/** A path (`-` is standard input), a `file:` URL, data, or data with a name for messages. */
export type Source = string | URL | Data | { readonly name: string; readonly data: Data };

export interface OpenSource {
  readonly name: string;
  /** In bytes, where it is known in advance. */
  readonly size: number | undefined;
  readonly chunks: AsyncIterable<Uint8Array>;
  close(): Promise<void>;
}

/** Large enough to spare system calls, small enough that a cancelled read stops at once. */
const CHUNK_BYTES = 1 << 18;

export async function openSource(source: Source): Promise<OpenSource> {
  if (source === "-") return openData("(standard input)", process.stdin);
  if (typeof source === "string") return openFile(source);
  if (ArrayBuffer.isView(source)) return openData("(bytes)", source);
  // Plain JavaScript can pass anything, and often passes a missing argument.
  if (typeof source === "object" && source !== null) {
    if (Symbol.asyncIterator in source) return openData("(stream)", source);
    if ("href" in source) return openFile(fileURLToPath(source));
    if ("data" in source) return openData(source.name, source.data);
  }
  const got = source ? `some other ${typeof source}` : String(source);
  throw new ProfpipeError("usage", `expected a path, a URL, bytes or a stream to read, not ${got}`);
}

async function openFile(path: string): Promise<OpenSource> {
  const file = await open(path).catch((error: unknown) => {
    throw unreadable(path, error);
  });
  const stats = await file.stat();
  const size = stats.isFile() ? stats.size : undefined;
  const chunks = normalise(path, fileChunks(file, size));
  return { name: path, size, chunks, close: () => file.close() };
}

async function* fileChunks(file: FileHandle, size: number | undefined): AsyncIterable<Uint8Array> {
  // Files under /proc state a size of 0.
  const length = size ? Math.min(size, CHUNK_BYTES) : CHUNK_BYTES;
  const readChunk = async (): Promise<Uint8Array> => {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafeSlow(length), 0, length, null);
    return buffer.subarray(0, bytesRead);
  };
  for (let chunk = await readChunk(); chunk.length > 0;) {
    // Reading ahead overlaps the disk with the parser. On a pipe it could block the closing.
    const ahead = size === undefined ? undefined : readChunk();
    ahead?.catch(() => undefined);
    yield chunk;
    chunk = await (ahead ?? readChunk());
  }
}

/** The streams and generators that have had their one reader. */
const consumed = new WeakSet<object>();

export function alreadyRead(source: string): ProfpipeError {
  return new ProfpipeError("usage", "this stream has been read already, and cannot start again", {
    source,
    hint: "Feed several outputs from one pass with writeAll(), or give a path or the bytes.",
  });
}

function openData(name: string, data: Data): OpenSource {
  if (ArrayBuffer.isView(data)) {
    return { name, size: data.length, chunks: normalise(name, [data]), close: async () => {} };
  }
  if (consumed.has(data)) throw alreadyRead(name);
  const iterator = data[Symbol.asyncIterator]();
  // Any other iterable may start again for each reader.
  if ("destroy" in data || "getReader" in data || Object.is(iterator, data)) consumed.add(data);
  return {
    name,
    size: undefined,
    chunks: normalise(name, { [Symbol.asyncIterator]: () => iterator }),
    close() {
      // Not awaited: an iterator that is waiting for data returns only once that has come.
      iterator.return?.().catch(() => undefined);
      (data as { destroy?: () => void }).destroy?.();
      return Promise.resolve();
    },
  };
}

/** Plain arrays of bounded size, so that parsers meet one class and `slice` means a copy. */
async function* normalise(
  name: string,
  chunks: AsyncIterable<Uint8Array | string> | Iterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  try {
    for await (const chunk of chunks) {
      const bytes = typeof chunk === "string" ? new TextEncoder().encode(chunk) : chunk;
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
        const length = Math.min(CHUNK_BYTES, bytes.length - at);
        yield new Uint8Array(bytes.buffer, bytes.byteOffset + at, length);
      }
    }
  } catch (error) {
    throw unreadable(name, error);
  }
}

function unreadable(source: string, cause: unknown): ProfpipeError {
  // Node.js decodes its arguments as UTF-8, which loses the bytes of a name in another encoding.
  const hint = source.includes("\uFFFD")
    ? "The name is not valid UTF-8. Rename the file, or give it as standard input (- < FILE)."
    : undefined;
  const reason = `cannot read: ${systemReason(cause)}`;
  return new ProfpipeError("unreadable", reason, { source, hint, cause });
}
