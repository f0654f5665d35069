/** Chunks that can be looked at before they are read. */
export class ChunkQueue implements AsyncIterable<Uint8Array> {
  readonly #source: AsyncIterator<Uint8Array>;
  #peeked: Uint8Array = new Uint8Array(0);
  #ended = false;
  /** A failure met while peeking. It waits for its turn, so the bytes before it are not lost. */
  #failure: { error: unknown } | undefined;

  constructor(source: AsyncIterable<Uint8Array>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  /** The next `count` bytes, or all that there are. */
  async peek(count: number): Promise<Uint8Array> {
    const chunks = this.#peeked.length > 0 ? [this.#peeked] : [];
    let length = this.#peeked.length;
    try {
      while (length < count && !this.#failure) {
        const chunk = await this.#pull();
        if (chunk === undefined) break;
        chunks.push(chunk);
        length += chunk.length;
      }
    } catch (error) {
      this.#failure = { error };
    }
    this.#peeked = concat(chunks);
    return this.#peeked.subarray(0, count);
  }

  /** Throws the failure that ended a `peek` early, if one did. */
  throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }

  /** Drops bytes that `peek` has returned. */
  drop(count: number): void {
    this.#peeked = this.#peeked.subarray(count);
  }

  /** Puts back the end of a chunk that `next` has just returned. */
  unshift(bytes: Uint8Array): void {
    this.#peeked = bytes;
  }

  /** The next chunk, never an empty one; `undefined` at the end. */
  async next(): Promise<Uint8Array | undefined> {
    const peeked = this.#peeked;
    if (peeked.length > 0) {
      this.#peeked = new Uint8Array(0);
      return peeked;
    }
    this.throwIfFailed();
    return this.#pull();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    for (let chunk = await this.next(); chunk; chunk = await this.next()) yield chunk;
  }

  async #pull(): Promise<Uint8Array | undefined> {
    while (!this.#ended) {
      const result = await this.#source.next();
      if (result.done) this.#ended = true;
      else if (result.value.length > 0) return result.value;
    }
    return undefined;
  }
}

export function concat(chunks: readonly Uint8Array[]): Uint8Array {
  if (chunks.length === 1) return chunks[0];
  const joined = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    joined.set(chunk, at);
    at += chunk.length;
  }
  return joined;
}
