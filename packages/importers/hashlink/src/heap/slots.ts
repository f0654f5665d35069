import { EdgeKind } from "@profpipe/core";
import type { BlockType, Program } from "./block-types.js";
import type { Layout } from "./layouts.js";
import { type HlType, isPointer, Kind, type Member } from "./types.js";

/** How a path reads the word at some offset of a block. */
export interface Slot {
  readonly kind: EdgeKind;
  readonly name: string;
  /** True for a word that the collector does not follow, going by the type's `mark_bits`. */
  readonly weak?: boolean;
}

const PLUMBING: Slot = { kind: EdgeKind.internal, name: "" };
const NO_POINTER: Slot = { ...PLUMBING, weak: true };

/** Their fields are backing stores, so that a path reads `listeners[*]`, not `listeners.array[*]`. */
const COLLECTION = /^(?:hl\.types\.Array(?:Obj|Dyn|Bytes_\w+)|haxe\.ds\.(?:Int|String|Object)Map)$/;
const DYNOBJ_WORDS = ["", "lookup", "data", "values"];

export interface SlotQuery {
  readonly blockType: BlockType;
  readonly offset: number;
  /** The constructor's number, if the block is an enum. */
  readonly constructor: number;
}

/** Names a word of a typed block that is no array. */
export function slotOf(query: SlotQuery, pointerBytes: number, program?: Program): Slot {
  const { blockType, offset, constructor } = query;
  const { declared } = blockType;
  if (blockType.type === "closure") {
    return offset === pointerBytes * 3 ? { kind: EdgeKind.variable, name: "bound" } : PLUMBING;
  }
  if (declared?.kind === Kind.dynobj) {
    return { kind: EdgeKind.internal, name: DYNOBJ_WORDS.at(offset / pointerBytes) ?? "virtuals" };
  }
  if (declared === undefined) return { kind: EdgeKind.field, name: `word${offset / pointerBytes}` };
  if (program === undefined) return PLUMBING;
  if (declared.kind === Kind.object) return fieldOf(declared, offset, program);
  if (declared.kind === Kind.enum) return argumentOf(declared, constructor, offset, program);
  if (declared.kind !== Kind.virtual) return PLUMBING;
  const member = memberAt(declared.members, program.layouts.ofVirtual(declared), offset);
  if (member)
    return holdsPointer(member, program) ? { kind: EdgeKind.field, name: member.name } : NO_POINTER;
  // After the wrapped value and the next view come pointers to the fields, which retain nothing.
  return offset < pointerBytes * 3 ? PLUMBING : NO_POINTER;
}

function fieldOf(type: HlType, offset: number, program: Program): Slot {
  const { types, layouts } = program;
  for (let owner: HlType | undefined = type; owner;) {
    const member = memberAt(owner.members, layouts.ofClass(owner), offset);
    if (member) {
      if (!holdsPointer(member, program)) return NO_POINTER;
      // A field without a name caches the object as one of its interfaces.
      const isHidden = member.name === "" || COLLECTION.test(owner.name ?? "");
      return { kind: isHidden ? EdgeKind.internal : EdgeKind.field, name: member.name };
    }
    owner = owner.base === undefined ? undefined : types[owner.base];
  }
  return PLUMBING;
}

function argumentOf(type: HlType, constructor: number, offset: number, program: Program): Slot {
  const { name, members } = type.constructors?.[constructor] ?? { name: "", members: [] };
  const position = program.layouts.ofConstructor(members).offsets.indexOf(offset);
  if (position < 0 || !holdsPointer(members[position], program)) return NO_POINTER;
  if (name === "") return { kind: EdgeKind.variable, name: `captured${position}` };
  return { kind: EdgeKind.field, name: `${name}_${position}` };
}

/** An embedded struct is taken whole. */
function holdsPointer({ type }: Member, { types }: Program): boolean {
  return isPointer(types[type]) || types[type].kind === Kind.packed;
}

function memberAt(members: readonly Member[], layout: Layout, offset: number): Member | undefined {
  return offset < layout.end
    ? members[layout.offsets.findLastIndex((at) => at <= offset)]
    : undefined;
}
