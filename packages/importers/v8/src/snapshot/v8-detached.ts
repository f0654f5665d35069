import { indicesOf, type Snapshot } from "./snapshot.js";
import { Link } from "./tables.js";

/**
 * Chrome states only for some DOM nodes whether they are in their document. As in DevTools, the
 * other native objects take the state of one that refers to them, and "attached" goes first.
 */
export function spreadLinks({ links, types, first, targets, edgeTypes, header }: Snapshot): void {
  if (!links.includes(Link.detached)) return;
  const native = header.nodeTypes.indexOf("native");
  const passesOn = header.edgeTypes.map((type) => type !== "weak" && type !== "hidden");
  for (const state of [Link.attached, Link.detached]) {
    const pending = [...indicesOf(links, state)].filter((node) => types[node] === native);
    for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
      for (let edge = first[node]; edge < first[node + 1]; edge++) {
        const target = targets[edge];
        if (links[target] !== Link.unknown || types[target] !== native) continue;
        if (!passesOn[edgeTypes[edge]]) continue;
        links[target] = state;
        pending.push(target);
      }
    }
  }
}
