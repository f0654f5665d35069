import { ChunkQueue } from "./chunk-queue.js";

/** Enough to tell unmarked UTF-16 from a binary format that happens to have zeros. */
const SNIFF_BYTES = 24;

/** Drops a byte-order mark and turns UTF-16 into UTF-8. Anything else passes untouched. */
export async function toUtf8(queue: ChunkQueue): Promise<ChunkQueue> {
  const start = await queue.peek(SNIFF_BYTES);
  if (start[0] === 0xef && start[1] === 0xbb && start[2] === 0xbf) {
    queue.drop(3);
    return queue;
  }
  const encoding = utf16Encoding(start);
  return encoding ? new ChunkQueue(transcode(queue, encoding)) : queue;
}

function utf16Encoding(start: Uint8Array): string | undefined {
  if (start[0] === 0xff && start[1] === 0xfe) return "utf-16le";
  if (start[0] === 0xfe && start[1] === 0xff) return "utf-16be";
  if (start.length < SNIFF_BYTES) return undefined;
  const isAsciiAt = (parity: number): boolean =>
    start.every((byte, i) => (i % 2 === parity ? byte >= 9 && byte < 127 : byte === 0));
  if (isAsciiAt(0)) return "utf-16le";
  return isAsciiAt(1) ? "utf-16be" : undefined;
}

async function* transcode(queue: ChunkQueue, encoding: string): AsyncIterable<Uint8Array> {
  const decoder = new TextDecoder(encoding);
  const encoder = new TextEncoder();
  for await (const chunk of queue) yield encoder.encode(decoder.decode(chunk, { stream: true }));
  yield encoder.encode(decoder.decode());
}
