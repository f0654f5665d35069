import {
  createStackTable,
  EdgeKind,
  type FrameInit,
  type Heap,
  type HeapObject,
  type Stack,
} from "@profpipe/core";
import { Analysis } from "../analysis.js";
import { isShared, type Owner } from "../owners.js";
import { belongsToRuntime, isPlumbing, isScope } from "../paths/machinery.js";
import { shorten } from "../paths/step.js";
import { createFrameNamer } from "./frames.js";

/** Gives each object of a heap the stack of those of its dominators that the program can name. */
export function ownershipStacks(heap: Heap): (object: HeapObject) => Stack {
  const { all, ownerOf } = Analysis.of(heap).owners;
  const table = createStackTable();
  const push = (stack: Stack, frame: FrameInit): Stack => table.push(stack, table.frame(frame));
  const named = (stack: Stack, name: string): Stack => push(stack, { func: { name } });
  const frameOf = createFrameNamer();

  // By owner: the stack of its own objects, and the one that their dependants continue.
  const own: Stack[] = [named(null, "(other)")];
  const continued: Stack[] = [null];
  for (const owner of all) {
    if (!owner.parent) continue;
    const above = continued[owner.parent.index];
    const isRuntimes = belongsToRuntime(owner.group);
    const stack = isRuntimes || isPartOfHolder(owner) ? above : push(above, frameOf(owner));
    continued.push(stack);
    if (stack === null) own.push(named(named(null, "(runtime)"), shorten(owner.group.step.class)));
    else own.push(isRuntimes ? named(stack, "(runtime)") : stack);
  }
  const unreachable = named(null, "(unreachable)");
  const unreachableByShape: (Stack | undefined)[] = heap.shapes.map(() => undefined);

  return ({ index, class: className }) =>
    ownerOf[index] >= 0
      ? own[ownerOf[index]]
      : (unreachableByShape[heap.shapeOf[index]] ??= named(unreachable, className));
}

/** True for a scope, for a backing store that its holder has to itself, and within a listener. */
function isPartOfHolder(owner: Owner): boolean {
  const { group } = owner;
  if (isScope(group)) return true;
  if (!isPlumbing(group) || isShared(owner)) return false;
  // The runtime's wrappers of a callback all go by its name.
  if (group.step.title !== "") return group.step.title === group.holder?.step.title;
  return !group.children.some(({ step }) => step.kind === EdgeKind.field);
}
