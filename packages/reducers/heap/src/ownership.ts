import {
  createStackTable,
  type FrameInit,
  type Heap,
  type HeapObject,
  type Origin,
  type ProfileEvent,
  type Stack,
  withFields,
} from "@profpipe/core";
import { defer, map, type MonoTypeOperatorFunction } from "rxjs";
import { findDominators } from "./graph/dominators.js";
import { findOwners, isShared, type Owner } from "./owners.js";
import { groupPaths, type PathGroup } from "./paths/groups.js";
import { PathIndex } from "./paths/path-index.js";
import { NO_PATH, parseTitle, shorten, spell, type Spelling, stepText } from "./paths/step.js";

/**
 * Turns heaps into stacks: each object gets the chain of its dominators, so that a frame's total
 * is what its objects retain, and trees and flame graphs show who owns the memory. Like siblings
 * and chains share a frame, and unreachable objects go under `(unreachable)`. No weight is lost.
 * Other kinds of event pass unchanged.
 *
 * A frame is named after the reference and the class, as in `players: table`. Its file is the
 * holder's path or, for a closure, its source.
 *
 * @example
 * ```ts
 * await write(read("heap.json", luauHeap()).pipe(ownership()), pprof(), "heap.pb.gz");
 * ```
 */
export function ownership<E extends ProfileEvent>(): MonoTypeOperatorFunction<E> {
  return (source) =>
    defer(() => {
      const stacksByHeap = new WeakMap<Heap, (object: HeapObject) => Stack>();
      const origins = new WeakMap<Origin, Origin>();
      return source.pipe(
        map((event) => {
          if (event.kind !== "heap-object") return event;
          let stackOf = stacksByHeap.get(event.heap);
          if (!stackOf) stacksByHeap.set(event.heap, (stackOf = ownershipStacks(event.heap)));
          let origin = origins.get(event.origin);
          if (!origin) origins.set(event.origin, (origin = { ...event.origin, hasStacks: true }));
          return withFields(event, stackOf(event), origin);
        }),
      );
    });
}

function ownershipStacks(heap: Heap): (object: HeapObject) => Stack {
  const { all, ownerOf } = findOwners(
    heap,
    findDominators(heap),
    groupPaths(heap, new PathIndex(heap)),
  );
  const table = createStackTable();
  const push = (stack: Stack, frame: FrameInit): Stack => table.push(stack, table.frame(frame));
  const named = (stack: Stack, name: string): Stack => push(stack, { func: { name } });

  const holderPath = createHolderPaths();
  const stacks: Stack[] = [];
  for (const owner of all) {
    const { parent } = owner;
    const above = parent?.parent ? stacks[parent.index] : null;
    stacks.push(parent ? push(above, frameOf(owner, holderPath)) : named(null, "(other)"));
  }
  const unreachable = named(null, "(unreachable)");
  const unreachableByShape: (Stack | undefined)[] = heap.shapes.map(() => undefined);

  return ({ index, class: className }) =>
    ownerOf[index] >= 0
      ? stacks[ownerOf[index]]
      : (unreachableByShape[heap.shapeOf[index]] ??= named(unreachable, className));
}

function frameOf(owner: Owner, holderPath: (group: PathGroup) => string): FrameInit {
  const { step } = owner.group;
  const title = parseTitle(step.title);
  const reference = stepText(step);
  const what = shorten(title.name || step.class);
  const name = reference === "" || reference === what ? what : `${reference}: ${what}`;
  return {
    func: {
      name: isShared(owner) ? `${name} (shared)` : name,
      file: title.file ?? holderPath(owner.group),
      line: title.line,
    },
  };
}

/** Paths without line numbers or marks of repetition, which two dumps need not agree on. */
function createHolderPaths(): (group: PathGroup) => string {
  const spellings = new Map<PathGroup | undefined, Spelling>();
  return ({ holder }) => {
    const pending: PathGroup[] = [];
    for (let group = holder; group?.holder && !spellings.has(group); group = group.holder) {
      pending.push(group);
    }
    for (const group of pending.reverse()) {
      const step = { ...group.step, title: parseTitle(group.step.title).name, repeats: false };
      spellings.set(group, spell(spellings.get(group.holder) ?? NO_PATH, step));
    }
    return spellings.get(holder)?.text ?? "";
  };
}
