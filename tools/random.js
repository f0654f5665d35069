/** A seeded source of random numbers (xorshift32), so that every run can be repeated. */
export function createRandom(seed) {
  // Neighbouring seeds must not give neighbouring first numbers.
  let state = Math.imul(seed ^ (seed >>> 15) ^ 0x9e3779b9, 0x85ebca6b) || 1;
  function next() {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  }
  next();
  const below = (limit) => Math.floor(next() * limit);
  return { next, below, pick: (items) => items[below(items.length)] };
}
