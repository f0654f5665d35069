import {
  CallTree,
  checkMemory,
  type Frame,
  type Func,
  groupingOf,
  PairIndex,
  type Stacks,
} from "@profpipe/core";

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

const OBJECTS_PER_SIGHTING = 4;

/** Every function on the stacks. */
export function survey(
  { entries }: Stacks,
  column: number,
  stableName: (name: string) => string,
): Sighting[] {
  const calls = new CallTree(entries, groupingOf("frame"), (frame) => frame.id);
  const sightings = new Map<Func, Sighting>();
  const byRow = Array.from({ length: calls.rowCount }, (_, row) => {
    const frame = calls.frameOfRow(row);
    if (!frame) return undefined;
    const { func } = frame;
    let seen = sightings.get(func);
    if (!seen) {
      const key = JSON.stringify([func.file, stableName(func.name)]);
      seen = { func, frame, key, line: Math.max(func.line, 0), weight: 0, neighbours: new Set() };
      sightings.set(func, seen);
      checkMemory(OBJECTS_PER_SIGHTING);
    }
    const isEarlier = frame.line > 0 && (seen.line === 0 || frame.line < seen.line);
    if (func.line < 1 && isEarlier) seen.line = frame.line;
    return seen;
  }) as Sighting[];

  const { parents, rows } = calls;
  const weights = calls.accumulate(
    calls.selfWeights((entry) => Math.abs(entries[entry].values[column] ?? 0)),
  );
  const edges = new PairIndex();
  for (let node = 1; node < rows.length; node++) {
    byRow[rows[node]].weight += weights[node];
    if (parents[node] > 0) edges.intern(rows[parents[node]], rows[node]);
  }
  for (let edge = 0; edge < edges.size; edge++) {
    const [caller, callee] = [byRow[edges.first(edge)], byRow[edges.second(edge)]];
    caller.neighbours.add(`>${callee.key}`);
    callee.neighbours.add(caller.key);
    checkMemory();
  }
  return [...sightings.values()];
}
