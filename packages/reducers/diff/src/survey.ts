import {
  CallTree,
  checkMemory,
  type Frame,
  type Func,
  groupingOf,
  PairIndex,
  prefixesOf,
  type Stacks,
} from "@profpipe/core";
import { EMPTY_STACK } from "@profpipe/core/internal";

/** What one run shows of a function, to recognise it by in another. */
export interface Sighting {
  readonly func: Func;
  /** Any one of its frames. */
  readonly frame: Frame;
  /** Its file and its name without serial numbers. Only functions with one key are ever paired. */
  readonly key: string;
  /** Where it is defined or, failing that, the first line that it was seen to run. */
  line: number;
  /** Found for the whole run on first use, since only namesakes that have moved need it. */
  readonly context: (func: Func) => Context;
}

export interface Context {
  /** The weight of its calls. Recursion inflates it, which does so in both runs. */
  weight: number;
  /** The keys of its callers and, behind a `>`, of its callees. */
  readonly neighbours: Set<string>;
}

/** Every function on the stacks. */
export function survey(
  run: Stacks,
  column: number,
  stableName: (name: string) => string,
): Sighting[] {
  const sightings = new Map<Func, Sighting>();
  let contexts: Map<Func, Context> | undefined;
  const context = (func: Func): Context =>
    (contexts ??= contextsOf(run, column, sightings)).get(func) as Context;
  for (const frame of framesIn(run)) {
    const { func } = frame;
    let seen = sightings.get(func);
    if (!seen) {
      const key = JSON.stringify([func.file, stableName(func.name)]);
      sightings.set(func, (seen = { func, frame, key, line: Math.max(func.line, 0), context }));
      checkMemory(2);
    }
    const isEarlier = frame.line > 0 && (seen.line === 0 || frame.line < seen.line);
    if (func.line < 1 && isEarlier) seen.line = frame.line;
  }
  return [...sightings.values()];
}

/** The latest first. A table may have further frames, of events that a filter dropped. */
function framesIn({ entries }: Stacks): Frame[] {
  const table = entries.find(({ stack }) => stack !== null)?.stack?.frame.table;
  if (!table) return [];
  const prefixes = prefixesOf(table);
  const ids = Int32Array.from(entries, ({ stack }) => prefixes.idOf(stack));
  const isVisited = new Uint8Array(ids.reduce((most, id) => Math.max(most, id + 1), 0));
  for (let id of ids) {
    for (; id !== EMPTY_STACK && !isVisited[id]; id = prefixes.parentOf(id)) isVisited[id] = 1;
  }
  const frames: Frame[] = [];
  const isListed = new Uint8Array(prefixes.frames.length);
  for (let id = isVisited.length - 1; id >= 0; id--) {
    if (!isVisited[id] || isListed[prefixes.frameIdOf(id)]) continue;
    isListed[prefixes.frameIdOf(id)] = 1;
    frames.push(prefixes.frameOf(id));
  }
  return frames;
}

function contextsOf(
  { entries }: Stacks,
  column: number,
  sightings: ReadonlyMap<Func, Sighting>,
): Map<Func, Context> {
  const calls = new CallTree(entries, groupingOf("function"));
  const { parents, rows } = calls;
  const totals = calls.totalWeights((entry) => Math.abs(entries[entry].values[column] ?? 0));
  const weights = new Float64Array(calls.rowCount);
  const edges = new PairIndex();
  for (let node = 1; node < rows.length; node++) {
    weights[rows[node]] += totals[node];
    if (parents[node] > 0) edges.intern(rows[parents[node]], rows[node]);
  }

  const contexts = Array.from(
    weights,
    (weight) => (checkMemory(2), { weight, neighbours: new Set<string>() }),
  );
  const funcOf = (row: number): Func => calls.frameOfRow(row)?.func as Func;
  const keyOf = (row: number): string => sightings.get(funcOf(row))?.key as string;
  for (let edge = 0; edge < edges.size; edge++) {
    const [caller, callee] = [edges.first(edge), edges.second(edge)];
    contexts[caller].neighbours.add(`>${keyOf(callee)}`);
    contexts[callee].neighbours.add(keyOf(caller));
    checkMemory();
  }
  return new Map(contexts.map((context, row) => [funcOf(row), context]));
}
