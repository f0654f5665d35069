import { type Frame, type Func, stableName, type StackNode, type Stacks } from "@profpipe/core";

/** What one run shows of a function, to recognise it by in another. */
export interface Sighting {
  readonly func: Func;
  /** Any one of its frames. */
  readonly frame: Frame;
  /** Its file and its name without serial numbers. Only functions with one key are ever paired. */
  readonly key: string;
  /** Where it is defined or, failing that, the first line that it was seen to run. */
  line: number;
  /** The weight of its calls. Recursion inflates it, which does so in both runs. */
  weight: number;
  /** The keys of its callers and, behind a `>`, of its callees. */
  readonly neighbours: Set<string>;
}

/** Every function on the stacks, in one pass over their distinct prefixes. */
export function survey({ entries }: Stacks, column: number): Sighting[] {
  const count = entries.reduce((most, { stack }) => Math.max(most, (stack?.id ?? -1) + 1), 0);
  const nodes = new Array<StackNode | undefined>(count).fill(undefined);
  const weights = new Float64Array(count);
  for (const { stack, values } of entries) {
    if (stack === null) continue;
    nodes[stack.id] = stack;
    weights[stack.id] += Math.abs(values[column] ?? 0);
  }

  const sightings = new Map<Func, Sighting & { readonly asCallee: string }>();
  function sight(frame: Frame): Sighting & { readonly asCallee: string } {
    const { func } = frame;
    let seen = sightings.get(func);
    if (!seen) {
      const key = JSON.stringify([func.file, stableName(func.name)]);
      const line = Math.max(func.line, 0);
      seen = { func, frame, key, asCallee: `>${key}`, line, weight: 0, neighbours: new Set() };
      sightings.set(func, seen);
    }
    const isEarlier = frame.line > 0 && (seen.line === 0 || frame.line < seen.line);
    if (func.line < 1 && isEarlier) seen.line = frame.line;
    return seen;
  }

  // A parent's id is below its children's, so each node is complete when its turn comes.
  for (let id = count - 1; id >= 0; id--) {
    const node = nodes[id];
    if (!node) continue;
    const callee = sight(node.frame);
    callee.weight += weights[id];
    const { parent } = node;
    if (parent === null) continue;
    nodes[parent.id] = parent;
    weights[parent.id] += weights[id];
    const caller = sight(parent.frame);
    caller.neighbours.add(callee.asCallee);
    callee.neighbours.add(caller.key);
  }
  return [...sightings.values()];
}
