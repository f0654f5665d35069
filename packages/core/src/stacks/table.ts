import { cached } from "../util/cached.js";
import { PairIndex } from "../util/pair-index.js";
import { perFrame, perPrefix } from "./memo.js";
import { EMPTY, PrefixTree } from "./prefix-tree.js";
import type {
  Frame,
  FrameId,
  FrameInit,
  Func,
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
  return perPrefix<Stack>(null, (parent, node) => table.push(parent, node.frame));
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
    return (this.#parent ??= (this.frame.table as Table).parentOf(this));
  }
}

class Table implements StackTable {
  readonly #funcs = new Map<string, { func: Func; id: number }>();
  readonly #frames = new Map<string, Frame>();
  readonly #framesById: Frame[] = [];
  readonly #tree = new PrefixTree();
  readonly #nodes: StackNode[] = [];
  /** Numbers the ids of the stacks that have an object. */
  readonly #ordinals = new PairIndex();
  readonly #adoptFrame = perFrame((frame) => this.frame(frame));
  readonly #adoptStack = adoptInto(this);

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
      const frameId = this.#frames.size as FrameId;
      return (this.#framesById[frameId] = new InternedFrame(this, frameId, func, init));
    });
  }

  push(parent: Stack, frame: Frame): StackNode {
    if (parent !== null && parent.frame.table !== this) parent = this.#adoptStack(parent);
    return this.#node(this.#child(parent?.id ?? EMPTY, frame), (parent?.depth ?? 0) + 1);
  }

  stack(frames: Iterable<Frame>): Stack {
    let id = EMPTY;
    let depth = 0;
    for (const frame of frames) {
      id = this.#child(id, frame);
      depth++;
    }
    return depth === 0 ? null : this.#node(id, depth);
  }

  framesOf(stack: StackNode): Frame[] {
    const frames = new Array<Frame>(stack.depth);
    for (let id: number = stack.id, i = stack.depth - 1; i >= 0; id = this.#tree.parentOf(id)) {
      frames[i--] = this.#framesById[this.#tree.frameOf(id)];
    }
    return frames;
  }

  parentOf({ id, depth }: StackNode): Stack {
    return depth === 1 ? null : this.#node(this.#tree.parentOf(id), depth - 1);
  }

  #child(parent: number, frame: Frame): number {
    return this.#tree.child(parent, (frame.table === this ? frame : this.#adoptFrame(frame)).id);
  }

  #node(id: number, depth: number): StackNode {
    const ordinal = this.#ordinals.intern(id, 0);
    if (ordinal === this.#nodes.length) {
      const frame = this.#framesById[this.#tree.frameOf(id)];
      this.#nodes.push(new InternedNode(frame, depth, id as StackId, ordinal));
    }
    return this.#nodes[ordinal];
  }
}

function optional(text: string | undefined): string {
  return text === undefined ? "-" : `+${text.length}:${text}`;
}
