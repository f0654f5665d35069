import { assertMemoryLeft } from "#platform";

/** So many objects take a few megabytes, and asking V8 once for them costs next to nothing. */
const OBJECTS_BETWEEN_CHECKS = 4096;

let unchecked = 0;

/**
 * Call it for each object that you keep of many, such as the rows of a large table. It throws the
 * error "limit" when the JavaScript heap is nearly full, since running out cannot be caught.
 */
export function checkMemory(objects: number = 1): void {
  if ((unchecked += objects) < OBJECTS_BETWEEN_CHECKS) return;
  unchecked = 0;
  assertMemoryLeft();
}
