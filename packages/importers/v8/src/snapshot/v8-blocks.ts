import { cached } from "@profpipe/core/internal";
import type { Snapshot } from "./snapshot.js";

const MOST_CANDIDATES = 3;

/**
 * Names the variables of blocks, which V8 only numbers. Vitest runs each module in a block.
 *
 * The block's scope info lists the names in order. But V8 does not count a variable that holds a small
 * integer, so a number may stand for a later name, and the answer is then `<cache or hits>`.
 */
export function blockVariables(
  snapshot: Snapshot,
): (edge: number, context: number) => string | undefined {
  const { first, edgeTypes, edgeNames, targets, header } = snapshot;
  const hidden = header.edgeTypes.indexOf("hidden");
  const namesByInfo = new Map<number, string[]>();

  function namesIn(info: number): string[] {
    const names: string[] = [];
    for (let edge = first[info]; edge < first[info + 1]; edge++) {
      const isNext = edgeTypes[edge] === hidden && edgeNames[edge] === names.length;
      if (isNext && snapshot.typeOf(targets[edge]) === "string")
        names.push(snapshot.nameOf(targets[edge]));
    }
    return names;
  }

  return (edge, context) => {
    const [info, last] = [
      snapshot.follow(context, "internal", "scope_info"),
      first[context + 1] - 1,
    ];
    if (info === undefined || edgeTypes[last] !== hidden) return undefined;
    const names = cached(namesByInfo, info, () => namesIn(info));
    const count = names.length - edgeNames[last];
    if (count < 1 || count > MOST_CANDIDATES) return undefined;
    const candidates = names.slice(edgeNames[edge], edgeNames[edge] + count);
    return count === 1 ? candidates[0] : `<${candidates.join(" or ")}>`;
  };
}
