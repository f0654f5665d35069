import { EdgeKind } from "@profpipe/core";
import type { PathGroup } from "./groups.js";
import { isVariable } from "./step.js";

/** True for objects that the program knows only by their holder, such as a map's hash table. */
export function isPlumbing({ step, holder, depth }: PathGroup): boolean {
  return step.kind === EdgeKind.internal && depth > 1 && !(holder && isRootList(holder));
}

/**
 * The nearest holder that the program can name: a map, rather than the map's hash table. It climbs
 * groups, or what stands for them and has holders of its own.
 */
export function skipPlumbing<T extends Held<T>>(start: T): T {
  let named = start;
  while (named.holder && isPlumbing("group" in named ? named.group : named)) named = named.holder;
  return named;
}

type Held<T> = { readonly holder: T | undefined } & (PathGroup | { readonly group: PathGroup });

/** True for the nameless objects that hold a function's or a module's variables. */
export function isScope({ step, children }: PathGroup): boolean {
  const isNameless = step.kind === EdgeKind.internal && step.title === "";
  return isNameless && children.some((child) => isVariable(child.step.kind));
}

/**
 * True for the runtime's own objects, and for what hangs from them: the constants of compiled
 * code, or the strings in its tables. A closure or a variable on the way leads back to the program.
 */
export function belongsToRuntime(group: PathGroup): boolean {
  if (group.step.internal) return true;
  if (isVariable(group.step.kind)) return false;
  if (group.holder && isRootList(group.holder) && group.totalCount === group.count) return true;
  for (let below = group; below.holder; below = below.holder) {
    const { kind, title, internal } = below.step;
    if (!internal && (isVariable(kind) || title !== "")) return false;
    const { holder } = below;
    if (holder.step.internal && (kind === EdgeKind.field || !isRootList(holder))) return true;
  }
  return false;
}

/** True for machinery that is reached through nothing else, such as a list of native handles. */
function isRootList(group: PathGroup): boolean {
  for (let above = group; above.holder; above = above.holder)
    if (!above.step.internal) return false;
  return group.holder !== undefined;
}
