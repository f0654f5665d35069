import type { Snapshot } from "./snapshot.js";

/**
 * The objects at which a path begins anew, with their names: the scopes of Node.js's own modules,
 * and `process`. Any of a module's functions leads to its scope, so the way there says nothing.
 */
export function findLandmarks(
  snapshot: Snapshot,
  scriptOf: (closure: number) => string,
): Map<number, string> {
  const { count, types, header } = snapshot;
  const object = header.nodeTypes.indexOf("object");
  const landmarks = new Map<number, string>();
  function isOutermost(scope: number): boolean {
    const outer = snapshot.follow(scope, "internal", "previous");
    return outer !== undefined && snapshot.nameOf(outer).startsWith("system / NativeContext");
  }

  const isSeen = new Uint8Array(count);
  for (const node of snapshot.nodesOfType("closure")) {
    const scope = snapshot.follow(node, "internal", "context");
    if (scope === undefined || isSeen[scope]) continue;
    isSeen[scope] = 1;
    const script = isOutermost(scope) ? scriptOf(node) : "";
    if (!script.startsWith("node:")) continue;
    landmarks.set(scope, script);
    const process = snapshot.follow(scope, "context", "process");
    if (process !== undefined && types[process] === object) landmarks.set(process, "process");
  }
  return landmarks;
}
