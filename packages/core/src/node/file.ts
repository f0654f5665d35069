import { type FileHandle, open } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { CHUNK_BYTES, type OpenSource, unreadable } from "../io/open-source.js";

export function standardInput(): AsyncIterable<Uint8Array> {
  return process.stdin;
}

export async function openFile(location: string | URL): Promise<OpenSource> {
  const name = typeof location === "string" ? location : fileURLToPath(location);
  const file = await open(name).catch((error: unknown) => {
    throw unreadable(name, error);
  });
  const stats = await file.stat();
  const size = stats.isFile() ? stats.size : undefined;
  return { name, size, chunks: fileChunks(file, size), close: () => file.close() };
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
