import type { Frame, Prefixes } from "@profpipe/core";
import { EMPTY_STACK } from "@profpipe/core/internal";

/**
 * Finds a frame on a stack at once, by its key. Moving from one stack to the next costs only the
 * frames that differ, where a search up the parents would be quadratic in the depth.
 */
export class IndexedPath {
  readonly #keyOf: (frame: Frame) => number;
  #prefixes: Prefixes | undefined;
  /** The prefixes of the current stack, outermost first, and the keys of their frames. */
  readonly #ids: number[] = [];
  readonly #keys: number[] = [];
  /** By key: where it was last put. It may have gone since. */
  readonly #positions = new Map<number, number>();

  constructor(keyOf: (frame: Frame) => number) {
    this.#keyOf = keyOf;
  }

  /** The shortest prefix of `stack` that ends in a frame with the key of `frame`, or the empty one. */
  find(prefixes: Prefixes, stack: number, frame: Frame): number {
    this.#moveTo(prefixes, stack);
    const position = this.#positionOf(this.#keyOf(frame));
    return position < 0 ? EMPTY_STACK : this.#ids[position];
  }

  #positionOf(key: number): number {
    const position = this.#positions.get(key) ?? -1;
    return position >= 0 && this.#keys.at(position) === key ? position : -1;
  }

  #moveTo(prefixes: Prefixes, stack: number): void {
    const [ids, keys] = [this.#ids, this.#keys];
    const usable = prefixes === this.#prefixes ? ids.length : 0;
    this.#prefixes = prefixes;
    const missing: number[] = [];
    let depth = prefixes.depthOf(stack);
    for (let id = stack; depth > usable || (depth > 0 && ids[depth - 1] !== id); depth--) {
      missing.push(id);
      id = prefixes.parentOf(id);
    }
    if (depth < ids.length) ids.length = keys.length = depth;
    for (const id of missing.reverse()) {
      const key = this.#keyOf(prefixes.frameOf(id));
      if (this.#positionOf(key) < 0) this.#positions.set(key, ids.length);
      ids.push(id);
      keys.push(key);
    }
  }
}
