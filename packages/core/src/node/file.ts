import { type BigIntStats, readSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import type { RegularFile } from "../input/input.js";
import { CHUNK_BYTES, type OpenSource, unreadable } from "../io/open-source.js";

export function standardInput(): AsyncIterable<Uint8Array> {
  return process.stdin;
}

export async function openFile(location: string | URL): Promise<OpenSource> {
  const name = typeof location === "string" ? location : fileURLToPath(location);
  const file = await open(name).catch((error: unknown) => {
    throw unreadable(name, error);
  });
  const stats = await file.stat({ bigint: true });
  const size = stats.isFile() ? Number(stats.size) : undefined;
  const regular = size === undefined ? size : regularFile(file, stats);
  return { name, size, file: regular, chunks: fileChunks(file, size), close: () => file.close() };
}

function regularFile(file: FileHandle, opened: BigIntStats): RegularFile {
  const stampOf = ({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
    [dev, ino, size, mtimeNs, ctimeNs].join();
  return {
    size: Number(opened.size),
    stamp: stampOf(opened),
    endsCleanly: async () => stampOf(await file.stat({ bigint: true })) === stampOf(opened),
    async checksum() {
      const { crc32 } = await import("node:zlib");
      const buffer = new Uint8Array(CHUNK_BYTES);
      let sum = 0;
      for (
        let at = 0, count;
        (count = readSync(file.fd, buffer, 0, buffer.length, at));
        at += count
      )
        sum = crc32(buffer.subarray(0, count), sum);
      return sum;
    },
  };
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
