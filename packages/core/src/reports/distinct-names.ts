import type { Func } from "../stacks/stack.js";
import { checkMemory } from "../util/check-memory.js";
import { formatName } from "./format.js";

/** How much of its place a name carries. */
const [BARE, FILE, LINE, COLUMN] = [0, 1, 2, 3];

/**
 * A name for each function, for formats that tell functions apart by name alone. A name that
 * clashes gains as much of its own place as it needs, so the order of `funcs` does not matter:
 * `update (ai.luau)`, then `update (ai.luau:12)`, then `update (ai.luau:12:5)`. An anonymous
 * function always has its line. With `qualifyAll`, every name has its file, clash or not.
 */
export function distinctNames(funcs: readonly Func[], qualifyAll: boolean = false): string[] {
  const details = funcs.map(({ name, file }) => {
    if (name === "") return LINE;
    // A name that looks qualified already would lose its end to a reader that undoes this.
    return qualifyAll || (name.endsWith(")") && name.includes(` (${file}`)) ? FILE : BARE;
  });
  for (;;) {
    const names = funcs.map((func, i) => qualify(func, details[i]));
    const uses = new Map<string, number>();
    for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);
    let settled = true;
    names.forEach((name, i) => {
      if (uses.get(name) === 1 || details[i] === COLUMN) return;
      details[i]++;
      settled = false;
    });
    if (settled) return names;
  }
}

function qualify(func: Func, detail: number): string {
  checkMemory();
  const { file, line, column } = func;
  let place = detail >= FILE ? file : "";
  if (detail === COLUMN) place += `:${line}:${column}`;
  else if (detail === LINE && line > 0) place += `:${line}`;
  return place === "" ? formatName(func) : `${formatName(func)} (${place})`;
}
