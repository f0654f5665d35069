import { openFile, standardInput } from "#platform";
import { ProfpipeError } from "../errors.js";
import { CHUNK_BYTES, type OpenSource, unreadable } from "./open-source.js";

/** What `read` needs of a `ReadableStream`. */
export interface WebStream {
  getReader(): {
    read(): Promise<{ done: boolean; value?: Uint8Array }>;
    cancel(): Promise<void>;
  };
}

/** Bytes, a Node.js or web stream, any iterable of chunks, a `Blob`, or a `File`, which has a name. */
export type Data =
  | Uint8Array
  | AsyncIterable<Uint8Array | string>
  | WebStream
  | { readonly name?: string; readonly size: number; stream(): WebStream };

/**
 * What `read` takes: a path (`-` is standard input), a source plugin's address, a `file:` URL, data,
 * or data with a name for messages. Paths and URLs work only in Node.js.
 */
export type InputSource = string | URL | Data | { readonly name: string; readonly data: Data };

export async function openSource(source: InputSource): Promise<OpenSource> {
  if (source === "-") return openData(standardInput(), "(standard input)");
  // Plain JavaScript can pass anything, and often passes a missing argument.
  const has = (key: PropertyKey): boolean => typeof source === "object" && key in Object(source);
  if (typeof source === "string" || has("href")) {
    const file = await openFile(source as string | URL);
    return { ...file, chunks: normalise(file.name, file.chunks) };
  }
  if (ArrayBuffer.isView(source) || [Symbol.asyncIterator, "getReader", "stream"].some(has)) {
    return openData(source as Data);
  }
  if (has("data")) {
    const { name, data } = source as { name: string; data: Data };
    return openData(data, name);
  }
  const got = source ? `some other ${typeof source}` : String(source);
  throw new ProfpipeError("usage", `expected a path, a URL, bytes or a stream to read, not ${got}`);
}

/** The streams and generators that have had their one reader. */
const consumed = new WeakSet<object>();

export function alreadyRead(source: string): ProfpipeError {
  return new ProfpipeError("usage", "this stream has been read already, and cannot start again", {
    source,
    hint: "Feed several outputs from one pass with writeAll(), or give a path or the bytes.",
  });
}

function openData(data: Data, given?: string): OpenSource {
  if (ArrayBuffer.isView(data)) {
    const name = given ?? "(bytes)";
    return { name, size: data.length, chunks: normalise(name, [data]), close: async () => {} };
  }
  if (!("getReader" in data || Symbol.asyncIterator in data)) {
    return { ...openData(data.stream(), given ?? data.name ?? "(blob)"), size: data.size };
  }
  const name = given ?? "(stream)";
  if (consumed.has(data)) throw alreadyRead(name);
  const iterator = "getReader" in data ? iterate(data) : data[Symbol.asyncIterator]();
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

/** Not every browser can iterate over its own streams. */
function iterate(stream: WebStream): AsyncIterator<Uint8Array | string> {
  const reader = stream.getReader();
  return {
    next: () => reader.read() as Promise<IteratorResult<Uint8Array>>,
    return: async () => ({ done: true, value: await reader.cancel() }),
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
