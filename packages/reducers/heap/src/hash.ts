/** The multipliers of two independent hashes. As a pair, they tell billions of texts apart. */
export const LOW = 0x9e3779b1;
export const HIGH = 0x85ebca6b;

/** A 32-bit hash of `text` that continues from `seed`. */
export function hash(text: string, seed: number, multiplier: number): number {
  let mixed = Math.imul(seed, multiplier) ^ Math.imul(text.length + 1, 0xc2b2ae35);
  for (let at = 0; at < text.length; at++) {
    mixed = Math.imul(mixed ^ (mixed >>> 15), multiplier) + text.charCodeAt(at);
  }
  return mixed | 0;
}
