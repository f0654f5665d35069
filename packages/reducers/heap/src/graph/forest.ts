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

/** The reachable objects, each followed at once by its descendants. `sizes` counts each subtree. */
export function preorder({ order, parent }: Forest, sizes: Uint32Array): Int32Array {
  const result = new Int32Array(order.length);
  const nextFree = new Uint32Array(parent.length);
  let nextAtTop = 0;
  for (let at = 0; at < order.length; at++) {
    const object = order[at];
    const above = parent[object];
    const position = above === ROOT ? nextAtTop : nextFree[above];
    if (above === ROOT) nextAtTop += sizes[object];
    else nextFree[above] += sizes[object];
    result[position] = object;
    nextFree[object] = position + 1;
  }
  return result;
}
