import { checkMemory } from "./check-memory.js";

interface Cache<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The value under `key` in a `Map` or `WeakMap`, made and stored if it is absent or `undefined`. */
export function cached<K, V>(cache: Cache<K, V>, key: K, make: (key: K) => V): V {
  let value = cache.get(key);
  if (value !== undefined) return value;
  checkMemory();
  cache.set(key, (value = make(key)));
  return value;
}
