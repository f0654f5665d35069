import { ChunkQueue } from "./chunk-queue.js";

/** Drops a byte-order mark and turns marked UTF-16 into UTF-8. Anything else passes untouched. */
export async function toUtf8(queue: ChunkQueue): Promise<ChunkQueue> {
  const encoding = utf16Encoding(await queue.peek(4));
  const utf8 = encoding ? new ChunkQueue(transcode(queue, encoding)) : queue;
  // A tool that takes the mark for text writes its own in front of it.
  while (isMark(await utf8.peek(3))) utf8.drop(3);
  return utf8;
}

function isMark(bytes: Uint8Array): boolean {
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
}

function utf16Encoding(start: Uint8Array): string | undefined {
  const isUtf32 = start[2] === 0 && start[3] === 0;
  if (start[0] === 0xff && start[1] === 0xfe && !isUtf32) return "utf-16le";
  return start[0] === 0xfe && start[1] === 0xff ? "utf-16be" : undefined;
}

async function* transcode(queue: ChunkQueue, encoding: string): AsyncIterable<Uint8Array> {
  const decoder = new TextDecoder(encoding);
  const encoder = new TextEncoder();
  for await (const chunk of queue) yield encoder.encode(decoder.decode(chunk, { stream: true }));
  yield encoder.encode(decoder.decode());
}
