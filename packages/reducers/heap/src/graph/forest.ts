/** The parent of an object at the top of a {@link Forest}. */
export const ROOT = -1;
/** The parent of an object that no root reaches. */
export const UNREACHABLE = -2;

/** A heap's reachable objects, arranged as trees. */
export interface Forest {
  /** The reachable objects, parents first. */
  readonly order: Int32Array;
  /** By object: another object, {@link ROOT} or {@link UNREACHABLE}. */
  readonly parent: Int32Array;
}

/** Adds each object's value to those of its ancestors, in place. */
export function sumUpwards<T extends Float64Array | Uint32Array>(forest: Forest, values: T): T {
  const { order, parent } = forest;
  for (let at = order.length - 1; at >= 0; at--) {
    const object = order[at];
    if (parent[object] !== ROOT) values[parent[object]] += values[object];
  }
  return values;
}
