import { createHeapBuilder, type Heap, type ShapeId } from "@profpipe/core";
import { BlockTypes, type Program } from "./block-types.js";
import { addEdges } from "./edges.js";
import type { Memory, Pointers } from "./memory.js";

/** `$Main` or `game.$World`: the object that holds a class's static fields. */
const STATICS = /(?:^|\.)\$[^.]+$/;

export function buildHeap(memory: Memory, program: Program | undefined, stackRoots: boolean): Heap {
  const { blocks, count } = memory;
  const builder = createHeapBuilder();
  const blockTypes = new BlockTypes(memory, program);
  const typeOf = new Uint32Array(count);
  const shapes = new Array<ShapeId | undefined>(blockTypes.all.length);

  builder.reserve({ objects: count });
  for (let block = 0; block < count; block++) {
    const id = (typeOf[block] = blockTypes.of(block));
    const { type, name } = blockTypes.all[id];
    builder.object(
      (shapes[id] ??= builder.shape({ type, class: name() })),
      memory.sizes.data[block],
    );
  }

  const isRoot = new Uint8Array(count);
  function addRoots(
    pointers: Pointers,
    nameOf: (block: number) => string,
    fallback: boolean,
  ): void {
    for (let i = 0; i < pointers.length; i += 2) {
      const block = memory.blockAt(pointers.data[i], pointers.data[i + 1]);
      if (block < 0 || isRoot[block]) continue;
      isRoot[block] = 1;
      builder.root(block, nameOf(block), { fallback });
    }
  }
  function globalName(block: number): string {
    const { type, name } = blockTypes.all[typeOf[block]];
    return type === "object" && STATICS.test(name()) ? name() : `(global ${name()})`;
  }
  if (memory.rootTable) addRoots(memory.rootTable, globalName, false);
  for (const stack of memory.stacks) addRoots(stack, () => "(stack)", !stackRoots);

  return builder.build({
    id: (block) => spellAddress(blocks.first(block), blocks.second(block)),
    declaresFields: true,
    addEdges: () => addEdges(memory, blockTypes, typeOf, program, builder),
  });
}

function spellAddress(low: number, high: number): string {
  return `0x${((BigInt(high) << 32n) | BigInt(low)).toString(16)}`;
}
