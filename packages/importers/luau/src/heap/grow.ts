type Integers = Uint8Array | Int16Array | Int32Array | Uint32Array;

/** A copy of `column` with room for `capacity` numbers in all. */
export function grow<T extends Integers>(column: T, capacity: number): T {
  const grown = new (column.constructor as new (length: number) => T)(capacity);
  grown.set(column);
  return grown;
}
