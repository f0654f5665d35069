const PAGE = 1 << 12;

/**
 * Whole numbers in as few bytes as each needs, seven bits to a byte, on pages that are never copied.
 * A sample then takes four or five bytes, so that a trace of nothing else still fits in memory.
 */
export class Tape {
  /** The bytes written. */
  length = 0;
  /** Where the next number is read. */
  position = 0;
  readonly #pages: Uint8Array[] = [];

  /** @param value - Not negative. */
  write(value: number): void {
    let rest = value;
    for (; rest >= 128; rest = Math.floor(rest / 128)) this.#put(rest | 128);
    this.#put(rest);
  }

  writeSigned(value: number): void {
    this.write(value < 0 ? -2 * value - 1 : 2 * value);
  }

  read(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.#pages[Math.floor(this.position / PAGE)][this.position++ & (PAGE - 1)];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  readSigned(): number {
    const value = this.read();
    return value & 1 ? -(value + 1) / 2 : value / 2;
  }

  #put(byte: number): void {
    const at = this.length++ & (PAGE - 1);
    if (at === 0) this.#pages.push(new Uint8Array(PAGE));
    this.#pages[this.#pages.length - 1][at] = byte;
  }
}
