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
