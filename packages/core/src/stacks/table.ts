import { cached } from "../util/cached.js";
import { Column } from "../util/column.js";
import { PairIndex } from "../util/pair-index.js";
import { perFrame } from "./memo.js";
import { EMPTY_STACK, PrefixTree } from "./prefix-tree.js";
import { PREFIXES, prefixesOf, rewriteStacks } from "./prefixes.js";
import type {
  Frame,
  FrameId,
  FrameInit,
  Func,
  Prefixes,
  Stack,
  StackId,
  StackNode,
  StackTable,
} from "./stack.js";

/** An empty table. Importers get one in `out`; operators usually extend `frame.table`. */
export function createStackTable(): StackTable {
  return new Table();
}

/** Gives the equal stack in `table`, once per distinct stack. */
export function adoptInto(table: StackTable): (stack: Stack) => Stack {
  return rewriteStacks((parent, frame, prefixes) => prefixes.push(parent, frame), table);
}

/** Equal for equal functions. The length keeps `a`+`bc` apart from `ab`+`c`. */
export function funcKey({ name, file = "", line = 0, column = 0 }: FrameInit["func"]): string {
  return `${line}:${column}:${name.length}:${name}${file}`;
}

class InternedFrame implements Frame {
  readonly func: Func;
  readonly line: number;
  readonly column: number;
  readonly inlined: boolean;
  readonly internal: boolean;
  readonly address: string | undefined;
  readonly displayName: string | undefined;
  readonly displayPath: string | undefined;
  readonly id: FrameId;
  // Behind a getter, so that logging or comparing an event does not walk the whole table.
  readonly #table: StackTable;

  constructor(table: StackTable, id: FrameId, func: Func, init: FrameInit) {
    this.func = func;
    this.line = init.line ?? 0;
    this.column = init.column ?? 0;
    this.inlined = init.inlined ?? false;
    this.internal = init.internal ?? false;
    this.address = init.address;
    this.displayName = init.displayName;
    this.displayPath = init.displayPath;
    this.id = id;
    this.#table = table;
  }

  get table(): StackTable {
    return this.#table;
  }
}

class InternedNode implements StackNode {
  readonly frame: Frame;
  readonly depth: number;
  readonly id: StackId;
  readonly ordinal: number;
  #parent: Stack | undefined;

  constructor(frame: Frame, depth: number, id: StackId, ordinal: number) {
    this.frame = frame;
    this.depth = depth;
    this.id = id;
    this.ordinal = ordinal;
  }

  // A prefix becomes an object only once it is asked for.
  get parent(): Stack {
    if (this.#parent !== undefined) return this.#parent;
    const prefixes = prefixesOf(this.frame.table);
    return (this.#parent = prefixes.stackOf(prefixes.parentOf(this.id), this.depth - 1));
  }
}

class Table implements StackTable {
  readonly #funcs = new Map<string, { func: Func; id: number }>();
  readonly #frames = new Map<string, Frame>();
  readonly #prefixes = new TablePrefixes(this);
  readonly #adoptStack = adoptInto(this);

  get [PREFIXES](): Prefixes {
    return this.#prefixes;
  }

  frame(init: FrameInit): Frame {
    const { func, id } = cached(this.#funcs, funcKey(init.func), () => {
      const { name, file = "", line = 0, column = 0 } = init.func;
      return { func: { name, file, line, column }, id: this.#funcs.size };
    });
    const { line = 0, column = 0, inlined = false, internal = false } = init;
    const { address, displayName, displayPath } = init;
    const key =
      `${id}:${line}:${column}:${+inlined}${+internal}` +
      (optional(address) + optional(displayName) + optional(displayPath));
    return cached(this.#frames, key, () => {
      const id = this.#frames.size as FrameId;
      return (this.#prefixes.frames[id] = new InternedFrame(this, id, func, init));
    });
  }

  push(parent: Stack, frame: Frame): StackNode {
    if (parent !== null && parent.frame.table !== this) parent = this.#adoptStack(parent);
    const id = this.#prefixes.push(parent?.id ?? EMPTY_STACK, frame);
    return this.#prefixes.stackOf(id, (parent?.depth ?? 0) + 1) as StackNode;
  }

  stack(frames: Iterable<Frame>): Stack {
    let id = EMPTY_STACK;
    let depth = 0;
    for (const frame of frames) {
      id = this.#prefixes.push(id, frame);
      depth++;
    }
    return this.#prefixes.stackOf(id, depth);
  }

  framesOf(stack: StackNode): Frame[] {
    const prefixes = this.#prefixes;
    const frames = new Array<Frame>(stack.depth);
    for (let id: number = stack.id, i = stack.depth - 1; i >= 0; id = prefixes.parentOf(id)) {
      frames[i--] = prefixes.frameOf(id);
    }
    return frames;
  }
}

class TablePrefixes implements Prefixes {
  /** By id. */
  readonly frames: Frame[] = [];
  readonly #table: StackTable;
  readonly #adoptFrame = perFrame((frame) => this.#table.frame(frame));
  readonly #tree = new PrefixTree();
  /** Filled on demand, since reading a file needs none. */
  readonly #depths = new Column(Int32Array);
  readonly #nodes: StackNode[] = [];
  /** Numbers the ids of the stacks that have an object. */
  readonly #ordinals = new PairIndex();

  constructor(table: StackTable) {
    this.#table = table;
  }

  idOf(stack: Stack): number {
    return stack?.id ?? EMPTY_STACK;
  }

  stackOf(id: number, depth?: number): Stack {
    if (id === EMPTY_STACK) return null;
    const ordinal = this.#ordinals.intern(id, 0);
    if (ordinal === this.#nodes.length) {
      depth ??= this.depthOf(id);
      this.#nodes.push(new InternedNode(this.frameOf(id), depth, id as StackId, ordinal));
    }
    return this.#nodes[ordinal];
  }

  parentOf(id: number): number {
    return this.#tree.parents.data[id];
  }

  frameOf(id: number): Frame {
    return this.frames[this.frameIdOf(id)];
  }

  frameIdOf(id: number): FrameId {
    return this.#tree.keys.data[id] as FrameId;
  }

  depthOf(id: number): number {
    const depths = this.#depths;
    while (depths.length <= id) {
      const parent = this.parentOf(depths.length);
      depths.push(parent === EMPTY_STACK ? 1 : depths.data[parent] + 1);
    }
    return id === EMPTY_STACK ? 0 : depths.data[id];
  }

  push(parent: number, frame: Frame | FrameId): number {
    if (typeof frame === "number") return this.#tree.child(parent, frame);
    const own = frame.table === this.#table ? frame : this.#adoptFrame(frame);
    return this.#tree.child(parent, own.id);
  }
}

function optional(text: string | undefined): string {
  return text === undefined ? "-" : `+${text.length}:${text}`;
}
