import {
  CallTree,
  type Frame,
  type Func,
  groupingOf,
  type Origin,
  perPrefixId,
  prefixesOf,
  type Runtime,
  runtimeOf,
  type Weighed,
} from "@profpipe/core";
import { cached, exactCallsOf } from "@profpipe/core/internal";

export interface Weights {
  self: number;
  total: number;
  /** The part of a line's `total` that is of calls which were inferred to be on it. */
  inferred?: number;
}

/** A function with the weights of its lines. */
export interface WeighedFunction extends Weights {
  /** One of its frames. */
  readonly frame: Frame;
  readonly lines: Map<number, Weights>;
  /** The part of `self` whose line is unknown. It is on the line of the definition. */
  unplaced: number;
  /** The same of `total`. */
  unplacedTotal?: number;
  /** Of the lines that the capture gives it but that lie outside it, the costliest. */
  strayLine?: number;
}

/** A total counts a stack once, as in a flat table. */
function weighRows(weighed: Weighed, key: "line" | "function"): (Weights & { frame: Frame })[] {
  const tree = new CallTree(weighed.entries, groupingOf(key));
  const { self, total } = tree.weighRows((entry) => weighed.weightOf(weighed.entries[entry]));
  exactCallsOf(weighed)?.correct(tree, key, total);
  return Array.from({ length: tree.rowCount }, (_, row) => row).flatMap((row) => {
    const frame = tree.frameOfRow(row);
    const hasFile = frame && !/^\?*$/.test(frame.func.file);
    return hasFile ? { frame, self: self[row], total: total[row] } : [];
  });
}

/** Each line of each function. A frame without a line is on that of the definition. */
export function weighLines(weighed: Weighed): (Weights & { frame: Frame; line: number })[] {
  return weighRows(weighed, "line").map((row) => ({
    ...row,
    line: row.frame.line > 0 ? row.frame.line : row.frame.func.line,
  }));
}

/** The functions that have a file and a line. */
export function weighFunctions(weighed: Weighed): Map<Func, WeighedFunction> {
  const functions = new Map<Func, WeighedFunction>();
  for (const { frame, line, ...weights } of weighLines(weighed)) {
    if (line < 1) continue;
    const create = (): WeighedFunction => ({ frame, ...weights, lines: new Map(), unplaced: 0 });
    cached(functions, frame.func, create).lines.set(line, weights);
  }
  for (const { frame, ...weights } of weighRows(weighed, "function")) {
    const known = functions.get(frame.func);
    if (known) Object.assign(known, weights);
  }
  for (const entry of weighed.entries) {
    const known =
      entry.stack && entry.stack.frame.line < 1 && functions.get(entry.stack.frame.func);
    if (known) known.unplaced += weighed.weightOf(entry);
  }
  return functions;
}

/** The self weights of functions that have no line, though others of their file do. Largest first. */
export function weighLineless(
  weighed: Weighed,
  known: readonly WeighedFunction[],
): [Func, number][] {
  const files = new Set(known.map(({ frame }) => frame.func.file));
  const weights = new Map<Func, number>();
  for (const entry of weighed.entries) {
    const frame = entry.stack?.frame;
    if (!frame || frame.line > 0 || frame.func.line > 0 || !files.has(frame.func.file)) continue;
    weights.set(frame.func, (weights.get(frame.func) ?? 0) + weighed.weightOf(entry));
  }
  return [...weights].sort(([, a], [, b]) => b - a);
}

/** A capture that has lines but no functions, as Julia's `.mem` does, names each line by its code. */
export function joinLines(
  functions: readonly WeighedFunction[],
  origins: readonly Origin[],
): WeighedFunction[] {
  const texts = new Map<string, string[]>();
  const joined = new Map<Func | string, WeighedFunction>();
  for (const each of functions) {
    const { func, table } = each.frame;
    const { file } = func;
    if (!texts.has(file)) texts.set(file, embeddedSource(origins, file)?.text.split("\n") ?? []);
    if (texts.get(file)?.[func.line - 1]?.trim() !== func.name || func.name === "") {
      joined.set(func, each);
      continue;
    }
    const frame = table.frame({ func: { name: "(all lines)", file } });
    const all = joined.get(file) ?? {
      frame,
      self: 0,
      total: 0,
      unplaced: 0,
      lines: new Map<number, Weights>(),
    };
    for (const [line, weights] of each.lines) all.lines.set(line, weights);
    joined.set(file, { ...all, self: all.self + each.self, total: all.total + each.total });
  }
  return [...joined.values()];
}

export type Embedded = NonNullable<ReturnType<NonNullable<Runtime["sourceOf"]>>>;

export function embeddedSource(origins: readonly Origin[], file: string): Embedded | undefined {
  let text: Embedded | undefined;
  for (const origin of origins) text ??= runtimeOf(origin).sourceOf?.(file);
  return text;
}

/** By the weight of the stacks in which each is the innermost function that can be shown. */
export function byCost(
  functions: readonly WeighedFunction[],
  weighed: Weighed,
  canShow: (each: WeighedFunction) => boolean,
  minShare: number,
): WeighedFunction[] {
  const costs = new Map<Func, number>(
    functions.filter(canShow).map(({ frame }) => [frame.func, 0]),
  );
  const innermost = perPrefixId(-1, (outer, frame) => (costs.has(frame.func) ? frame.id : outer));
  for (const entry of weighed.entries) {
    const id = innermost(entry.stack);
    if (id < 0 || entry.stack === null) continue;
    const { func } = prefixesOf(entry.stack.frame.table).frames[id];
    costs.set(func, (costs.get(func) as number) + weighed.weightOf(entry));
  }
  const { abs } = Math;
  const costOf = ({ frame, self }: WeighedFunction): number =>
    costs.size === 0 || costs.has(frame.func) ? abs(costs.get(frame.func) || self) : 0;
  return functions
    .toSorted(
      (a, b) => costOf(b) - costOf(a) || abs(b.self) - abs(a.self) || abs(b.total) - abs(a.total),
    )
    .filter((each, i) => i === 0 || costOf(each) >= minShare * abs(weighed.total));
}
