const PAGE = 1 << 12;
/** No number begins after this place, so that none lies on two pages. */
const LAST_START = PAGE - 8;

/**
 * Whole numbers in as few bytes as each needs, seven bits to a byte, on pages that are never copied.
 * A sample then takes four or five bytes, so that a trace of nothing else still fits in memory.
 */
export class Tape {
  readonly #pages: Uint8Array[] = [];
  /** Where the next number is written or read. */
  #number = -1;
  #page: Uint8Array = new Uint8Array(0);
  #at = PAGE;

  get position(): number {
    return this.#number * PAGE + this.#at;
  }

  set position(position: number) {
    this.#turnTo(Math.floor(position / PAGE));
    this.#at = position % PAGE;
  }

  /** @param value - Not negative. */
  write(value: number): void {
    if (this.#at > LAST_START) this.#turnTo(this.#number + 1);
    const page = this.#page;
    let rest = value;
    for (; rest >= 128; rest = rest < 2 ** 31 ? rest >> 7 : Math.floor(rest / 128))
      page[this.#at++] = rest | 128;
    page[this.#at++] = rest;
  }

  writeSigned(value: number): void {
    this.write(value < 0 ? -2 * value - 1 : 2 * value);
  }

  read(): number {
    if (this.#at > LAST_START) this.#turnTo(this.#number + 1);
    const page = this.#page;
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = page[this.#at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  readSigned(): number {
    const value = this.read();
    return value & 1 ? -(value + 1) / 2 : value / 2;
  }

  #turnTo(number: number): void {
    this.#page = this.#pages[number] ??= new Uint8Array(PAGE);
    this.#number = number;
    this.#at = 0;
  }
}
