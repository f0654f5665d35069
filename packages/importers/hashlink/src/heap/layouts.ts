import { type HlType, isPointer, Kind, type Member } from "./types.js";

/** The sizes that differ from one build of the VM to another. */
export interface Machine {
  readonly pointerBytes: number;
  readonly boolBytes: number;
}

/** Where a type's own members lie in a block. */
export interface Layout {
  /** One for each member. */
  readonly offsets: readonly number[];
  /** Where the last member ends, which is where a subclass goes on. */
  readonly end: number;
  readonly alignment: number;
  readonly hasPointers: boolean;
}

/** Lays out classes, enums and anonymous objects as the VM does: in order, naturally aligned. */
export class Layouts {
  readonly #types: readonly HlType[];
  readonly #machine: Machine;
  readonly #classes = new Map<HlType, Layout>();

  /** `onCycle` is called for a class that extends or embeds itself. */
  constructor(types: readonly HlType[], machine: Machine, onCycle: (type: HlType) => never) {
    this.#types = types;
    this.#machine = machine;
    const begun = new Set<HlType>();
    const pending = types.filter(({ kind }) => kind === Kind.object || kind === Kind.struct);
    for (let type = pending.at(-1); type; type = pending.at(-1)) {
      const missing = this.#partsOf(type).filter((part) => !this.#classes.has(part));
      if (missing.length === 0) {
        this.#classes.set(type, this.#layOutClass(type));
        pending.pop();
      } else if (begun.has(type)) onCycle(type);
      begun.add(type);
      for (const part of missing) pending.push(part);
    }
  }

  ofClass(type: HlType): Layout {
    return this.#classes.get(type) ?? this.#after(0);
  }

  /** The arguments follow the type word and the constructor's number. */
  ofConstructor(members: readonly Member[]): Layout {
    return this.#layOut(members, this.#after(this.#machine.pointerBytes + 4));
  }

  /** The values follow the type word, two more pointers and a pointer for each field. */
  ofVirtual({ members }: HlType): Layout {
    return this.#layOut(members, this.#after(this.#machine.pointerBytes * (3 + members.length)));
  }

  /** The base class and the embedded structs, whose layouts have to be known first. */
  #partsOf({ base, members }: HlType): HlType[] {
    const parts = members.flatMap(({ type }) => this.#embedded(this.#types[type]) ?? []);
    return base === undefined ? parts : [...parts, this.#types[base]];
  }

  #embedded({ kind, members }: HlType): HlType | undefined {
    return kind === Kind.packed ? this.#types[members[0].type] : undefined;
  }

  #layOutClass({ kind, base, members }: HlType): Layout {
    const header = kind === Kind.struct ? 0 : this.#machine.pointerBytes;
    const start = base === undefined ? this.#after(header) : this.ofClass(this.#types[base]);
    return this.#layOut(members, start);
  }

  #after(header: number): Layout {
    const alignment = Math.min(header, this.#machine.pointerBytes) || 1;
    return { offsets: [], end: header, alignment, hasPointers: false };
  }

  #layOut(members: readonly Member[], start: Layout): Layout {
    let { end, alignment, hasPointers } = start;
    const offsets = members.map((member) => {
      const type = this.#types[member.type];
      const struct = this.#embedded(type);
      const inner = struct && this.ofClass(struct);
      const size = inner ? roundUp(inner.end, inner.alignment) : this.#sizeOf(type);
      const align = inner?.alignment ?? (size || 1);
      const offset = roundUp(end, align);
      end = offset + size;
      alignment = Math.max(alignment, align);
      hasPointers ||= inner?.hasPointers ?? isPointer(type);
      return offset;
    });
    return { offsets, end, alignment, hasPointers };
  }

  #sizeOf(type: HlType): number {
    if (isPointer(type)) return this.#machine.pointerBytes;
    if (type.kind === Kind.bool) return this.#machine.boolBytes;
    return type.kind === Kind.guid ? 8 : [0, 1, 2, 4, 8, 4, 8][type.kind];
  }
}

function roundUp(size: number, alignment: number): number {
  return Math.ceil(size / alignment) * alignment;
}
