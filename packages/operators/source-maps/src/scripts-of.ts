import { type Func, prefixesOf, type StackTable } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { isScript } from "./find-map.js";

/** The functions of each script. */
export type Scripts = Map<string, Func[]>;

/** Mapping adds these to a table, which a later subscription may meet again. They never ran. */
export const originals: WeakSet<Func> = new WeakSet();

export function byScript(funcs: Iterable<Func>, into: Scripts = new Map()): Scripts {
  for (const func of new Set(funcs)) {
    if (!isScript(func) || originals.has(func)) continue;
    cached(into, func.file, () => []).push(func);
  }
  return into;
}

/** Gives the scripts of a table's frames so far. Each frame is looked at once. */
export function createScriptIndex(): (table: StackTable) => Scripts {
  const tables = new WeakMap<StackTable, { scripts: Scripts; seen: number }>();
  return (table) => {
    const { scripts, seen } = tables.get(table) ?? { scripts: new Map<string, Func[]>(), seen: 0 };
    const { frames } = prefixesOf(table);
    tables.set(table, { scripts, seen: frames.length });
    return byScript(
      frames.slice(seen).flatMap(({ func }) => func),
      scripts,
    );
  };
}
