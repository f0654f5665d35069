import { EdgeKind, type HeapBuilder, PairIndex } from "@profpipe/core";
import type { BlockTypes, Program } from "./block-types.js";
import { type Memory, PageKind } from "./memory.js";
import { type Slot, slotOf } from "./slots.js";
import { Kind } from "./types.js";

/**
 * Adds an edge for each aligned word of a block that is the address of a live block, once for
 * each pair of blocks. It is weak if the bytecode shows that the word is no pointer.
 * `typeOf` has each block's index in `blockTypes.all`.
 */
export function addEdges(
  memory: Memory,
  { all: blockTypes }: BlockTypes,
  typeOf: Uint32Array,
  program: Program | undefined,
  builder: HeapBuilder,
): void {
  const { count, pointerBytes } = memory;
  const step = pointerBytes / 4;
  const arrayHeader = pointerBytes * 2 + 8;
  const lastHolder = new Int32Array(count).fill(-1);
  const variants = new PairIndex();
  const slotIds = new PairIndex();
  const slots: Slot[] = [];

  function addEdge(holder: number, target: number, offset: number, constructor: number): void {
    const blockType = blockTypes[typeOf[holder]];
    if (blockType.declared?.kind === Kind.array && offset >= arrayHeader) {
      builder.edge(holder, target, EdgeKind.element, (offset - arrayHeader) / pointerBytes);
    } else if (typeOf[holder] === PageKind.raw) {
      // The inside of a map or a dynamic object: further tables, and at last the program's values.
      const isTable = typeOf[target] === PageKind.raw || typeOf[target] === PageKind.noPointers;
      builder.edge(holder, target, isTable ? EdgeKind.internal : EdgeKind.element);
    } else {
      const slot = slotIds.intern(variants.intern(typeOf[holder], constructor), offset);
      slots[slot] ??= slotOf({ blockType, offset, constructor }, pointerBytes, program);
      const { kind, name, weak } = slots[slot];
      builder.edge(holder, target, kind, name, weak);
      // A later word may still be a real pointer to the same block.
      if (weak) return;
    }
    lastHolder[target] = holder;
  }

  for (let holder = 0; holder < count; holder++) {
    const { kind, words } = memory.pages[memory.pageOf.data[holder]];
    if (kind !== PageKind.typed && kind !== PageKind.raw) continue;
    const start = memory.starts.data[holder];
    const end = start + (memory.sizes.data[holder] >>> 2);
    const isEnum = blockTypes[typeOf[holder]].declared?.kind === Kind.enum;
    const constructor = isEnum && start + step < end ? words[start + step] : 0;
    for (let at = start; at + step <= end; at += step) {
      const target = memory.blockAt(words[at], step === 2 ? words[at + 1] : 0);
      if (target < 0 || lastHolder[target] === holder) continue;
      addEdge(holder, target, (at - start) * 4, constructor);
    }
  }
}
