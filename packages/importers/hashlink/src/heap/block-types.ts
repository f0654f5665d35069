import { type Input, PairIndex, ProfpipeError } from "@profpipe/core";
import { readTypes } from "./bytecode.js";
import { Layouts } from "./layouts.js";
import { type Memory, PageKind, type Pointers } from "./memory.js";
import { typeName } from "./type-names.js";
import { type HlType, Kind, KIND_NAMES } from "./types.js";

/** What the `.hl` file tells. */
export interface Program {
  readonly types: readonly HlType[];
  readonly layouts: Layouts;
}

/** What a block can be. */
export interface BlockType {
  readonly type: string;
  /** Spelled on demand: a program has far more types than its heap uses. */
  readonly name: () => string;
  /** Missing for an untyped block, and for the program's types when there is no bytecode. */
  readonly declared?: HlType;
}

/** The first block types, by page kind, are for blocks without a type word. */
const UNTYPED = ["object", "raw", "bytes", "finalizer"];

export async function readProgram(input: Input, memory: Memory): Promise<Program> {
  const types = await readTypes(input);
  const functions = types.filter(({ kind }) => kind === Kind.function).length;
  const dumped = memory.types && firstModuleSize(memory.types);
  // The function types of all modules are in one table, with nothing to tell where each ends.
  const isAlone = !memory.types || dumped === memory.types.length / 2;
  const closures = memory.closureTypes && memory.closureTypes.length / 2;
  const tables = [
    ["types", types.length, dumped],
    ["function types", functions, isAlone ? closures : Math.min(closures ?? functions, functions)],
  ] as const;
  for (const [what, count, inDump = count] of tables) {
    if (inDump === count) continue;
    const reason = `this bytecode has ${count} ${what}, but the dump has ${inDump}`;
    const hint = "Give the very .hl file that was running when the dump was written.";
    throw new ProfpipeError("incompatible", reason, { source: input.name, hint });
  }
  const layouts = new Layouts(types, memory, ({ name }) =>
    input.fail(`the class ${JSON.stringify(name)} contains itself`),
  );
  return { types, layouts };
}

/**
 * How many types the program itself has. Those of modules that it loaded, as plugins or by hot
 * reload, follow in the table. A module's types are one array, so their addresses are evenly spaced.
 */
function firstModuleSize({ data, length }: Pointers): number {
  const stepTo = (at: number): number => (data[at] - data[at - 2]) | 0;
  let at = Math.min(length, 4);
  while (at < length && stepTo(at) === stepTo(2)) at += 2;
  return at / 2;
}

/** Tells a block's type by looking its first word up in the dump's tables. */
export class BlockTypes {
  readonly all: BlockType[] = UNTYPED.map((type) => ({ type, name: () => type }));
  readonly #addresses = new PairIndex();
  readonly #memory: Memory;
  readonly #program: Program | undefined;

  constructor(memory: Memory, program: Program | undefined) {
    this.#memory = memory;
    this.#program = program;
    this.#addAll(memory.builtInTypes, (i) => {
      const kind = memory.builtInKinds[i];
      return {
        type: KIND_NAMES[kind],
        name: () => KIND_NAMES[kind],
        declared: { kind, members: [] },
      };
    });
    const { types = [] } = program ?? {};
    const functions = types.filter(({ kind }) => kind === Kind.function);
    this.#addAll(memory.types, (i) =>
      i < types.length ? describe(types[i], types) : { type: "object", name: () => `type#${i}` },
    );
    this.#addAll(memory.closureTypes, (i) =>
      i < functions.length
        ? describe(bound(functions[i]), types)
        : { type: "closure", name: () => `closure#${i}` },
    );
  }

  /** An index into {@link all}. */
  of(block: number): number {
    const memory = this.#memory;
    const { kind, words } = memory.pages[memory.pageOf.data[block]];
    const size = memory.sizes.data[block];
    if (kind === PageKind.raw || kind === PageKind.finalizer || size < memory.pointerBytes) {
      return kind;
    }
    const start = memory.starts.data[block];
    const found = this.#addresses.find(
      words[start],
      memory.pointerBytes === 8 ? words[start + 1] : 0,
    );
    if (found < 0) return kind;
    const id = UNTYPED.length + found;
    return kind === PageKind.noPointers && this.#isLeftOver(this.all[id], size) ? kind : id;
  }

  // A new buffer is not cleared, so it may begin with the type word of what lay there before.
  #isLeftOver({ declared }: BlockType, size: number): boolean {
    if (declared?.kind === Kind.virtual || declared?.kind === Kind.dynobj) return true;
    if (declared?.kind !== Kind.object || this.#program === undefined) return false;
    const { hasPointers, end } = this.#program.layouts.ofClass(declared);
    return hasPointers || size < end;
  }

  #addAll(table: Pointers | undefined, typeAt: (index: number) => BlockType): void {
    for (let i = 0; table && i < table.length; i += 2) {
      const known = this.#addresses.size;
      const isNew = this.#addresses.intern(table.data[i], table.data[i + 1]) === known;
      if (isNew) this.all.push(typeAt(i / 2));
    }
  }
}

function describe(declared: HlType, types: readonly HlType[]): BlockType {
  const type = declared.kind === Kind.function ? "closure" : KIND_NAMES[declared.kind];
  return { type, name: () => typeName(declared, types), declared };
}

/** A function type once its first argument is bound. The last member is the result. */
function bound(type: HlType): HlType {
  return { ...type, members: type.members.slice(type.members.length > 1 ? 1 : 0) };
}
