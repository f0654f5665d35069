import type { BinaryReader, Input } from "./input.js";
import type { ByteWindow } from "./window.js";

export class WindowBinaryReader implements BinaryReader {
  readonly #window: ByteWindow;
  readonly #input: Input;

  constructor(window: ByteWindow, input: Input) {
    this.#window = window;
    this.#input = input;
  }

  get offset(): number {
    return this.#window.offset;
  }

  get available(): number {
    return this.#window.end - this.#window.start;
  }

  async has(count: number): Promise<boolean> {
    while (this.available < count && (await this.#window.extend()));
    return this.available >= count;
  }

  async need(count: number, what: string): Promise<void> {
    this.#checkLength(count, what);
    this.#input.checkLimit("tokenBytes", count);
    if (!(await this.has(count))) this.#endsIn(what);
  }

  async skip(count: number, what: string): Promise<void> {
    this.#checkLength(count, what);
    for (let left = count; left > 0;) {
      if (!(await this.has(1))) this.#endsIn(what);
      const step = Math.min(left, this.available);
      this.#window.start += step;
      left -= step;
    }
  }

  u8(): number {
    return this.#window.view.getUint8(this.#take(1));
  }

  i32(): number {
    return this.#window.view.getInt32(this.#take(4), true);
  }

  u32(): number {
    return this.#window.view.getUint32(this.#take(4), true);
  }

  f64(): number {
    return this.#window.view.getFloat64(this.#take(8), true);
  }

  bytes(count: number): Uint8Array {
    const at = this.#take(count);
    return this.#window.bytes.subarray(at, at + count);
  }

  #take(count: number): number {
    const window = this.#window;
    const at = window.start;
    if (!(count >= 0 && at + count <= window.end)) {
      throw new RangeError(`${count} bytes were read without waiting for them with need()`);
    }
    window.start = at + count;
    return at;
  }

  #checkLength(count: number, what: string): void {
    if (!(count >= 0)) this.#input.fail(`${what} has the impossible length ${count}`);
  }

  #endsIn(what: string): never {
    const position = { offset: this.#window.base + this.#window.end };
    this.#input.truncated(`the input ends in the middle of ${what}`, { position });
  }
}
