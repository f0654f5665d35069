/** Compresses chunks at the pace of the reader, so that the output is never held whole. */
export async function* gzip(chunks: Iterable<Uint8Array>): AsyncIterable<Uint8Array> {
  const { readable, writable } = new CompressionStream("gzip");
  const writer = writable.getWriter();

  // One write at a time: the stream's own queue counts chunks, and would take thousands.
  async function feed(): Promise<void> {
    for (const chunk of chunks) await writer.write(chunk);
    await writer.close();
  }

  let failure: { cause: unknown } | undefined;
  const fed = feed().catch(async (cause: unknown) => {
    failure = { cause };
    await writer.abort().catch(() => undefined);
  });
  try {
    yield* readable as AsyncIterable<Uint8Array>;
    await fed;
  } catch (error) {
    if (!failure) throw error;
  }
  if (failure) throw failure.cause;
}
