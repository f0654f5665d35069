import type { History } from "./history.js";
import { change, type Suspect } from "./suspects.js";

/** A place below a holder, and the growth of all that lies there and beyond. */
export interface Branch {
  readonly history: History;
  readonly bytes: number;
}

/** A smaller share of the growth is not worth a look. */
const LEAST_SHARE = 0.1;

/**
 * Follows a suspect's growth for as long as more than half of it goes one way. That is the `trunk`.
 * The `branches` are where it divides, largest first; if it does not, they are the trunk alone.
 */
export function findBulk({ holder, parts, bytes }: Suspect): { trunk: Branch; branches: Branch[] } {
  const total = change(bytes);
  const below = new Map<History, number>();
  for (const part of parts) {
    for (let at: History | undefined = part; at && at !== holder; at = at.holder) {
      below.set(at, (below.get(at) ?? 0) + change(part.bytes));
    }
  }
  const growthOf = (history: History): number => below.get(history) ?? 0;

  let trunk: Branch = { history: holder, bytes: total };
  for (let level = [holder]; ;) {
    const ways = waysFrom(level)
      .map((alike) => ({
        alike,
        history: alike.reduce((a, b) => (growthOf(b) > growthOf(a) ? b : a)),
        bytes: alike.reduce((sum, each) => sum + growthOf(each), 0),
      }))
      .filter((way) => way.bytes >= total * LEAST_SHARE)
      .sort((a, b) => b.bytes - a.bytes);
    if (ways.length === 0 || ways[0].bytes * 2 <= total) {
      return { trunk, branches: ways.length > 1 ? ways : [trunk] };
    }
    trunk = ways[0];
    level = ways[0].alike;
  }
}

/** The children of these, by their step. A doubly linked list is one way, from whichever end. */
function waysFrom(level: readonly History[]): History[][] {
  const ways = new Map<string, History[]>();
  for (const child of level.flatMap(({ children }) => [...children.values()])) {
    const { name, class: className, title, repeats } = child.group.step;
    const key = JSON.stringify([repeats || name, className, title]);
    const alike = ways.get(key);
    if (alike) alike.push(child);
    else ways.set(key, [child]);
  }
  return [...ways.values()];
}
