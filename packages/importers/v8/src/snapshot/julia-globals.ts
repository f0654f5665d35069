import type { Snapshot } from "./snapshot.js";

/** For a binding whose name the file does not have. */
const NAMELESS = "(global)";

/**
 * The edges that lead to the values of globals, with the name of each. A module lists its
 * bindings. A variable's value hangs from its binding; a constant's, from the binding's partition.
 */
export function findGlobals(
  snapshot: Snapshot,
  isModule: (node: number) => boolean,
): Map<number, string> {
  const { first, targets } = snapshot;
  const globals = new Map<number, string>();

  function add(binding: number): void {
    const partition = snapshot.follow(binding, "property", "partitions");
    const edge =
      snapshot.findEdge(binding, "property", "value") ??
      snapshot.findEdge(partition, "property", "restriction");
    // An import leads on to the binding that it stands for, which has the name.
    if (edge === undefined || snapshot.nameOf(targets[edge]) === "Core.Binding") return;
    const reference = snapshot.follow(binding, "property", "globalref");
    const symbol = snapshot.follow(reference, "property", "name");
    globals.set(edge, symbol === undefined ? NAMELESS : snapshot.nameOf(symbol));
  }

  for (let node = 0; node < snapshot.count; node++) {
    const list = isModule(node) ? snapshot.follow(node, "internal", "bindings") : undefined;
    if (list === undefined) continue;
    for (let edge = first[list]; edge < first[list + 1]; edge++) add(targets[edge]);
  }
  return globals;
}
