import { cached } from "../util/cached.js";
import { PairIndex } from "../util/pair-index.js";
import { perFrame, perPrefix } from "./memo.js";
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

class Table implements StackTable {
  readonly #funcs = new Map<string, { func: Func; id: number }>();
  readonly #frames = new Map<string, Frame>();
  readonly #nodes: StackNode[] = [];
  readonly #nodeIds = new PairIndex();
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
    return cached(
      this.#frames,
      key,
      () => new InternedFrame(this, this.#frames.size as FrameId, func, init),
    );
  }

  push(parent: Stack, frame: Frame): StackNode {
    if (frame.table !== this) frame = this.#adoptFrame(frame);
    if (parent !== null && parent.frame.table !== this) parent = this.#adoptStack(parent);
    const id = this.#nodeIds.intern(parent === null ? -1 : parent.id, frame.id) as StackId;
    if (id === this.#nodes.length) {
      this.#nodes.push({ frame, parent, depth: parent === null ? 1 : parent.depth + 1, id });
    }
    return this.#nodes[id];
  }

  stack(frames: Iterable<Frame>): Stack {
    let stack: Stack = null;
    for (const frame of frames) stack = this.push(stack, frame);
    return stack;
  }
}

function optional(text: string | undefined): string {
  return text === undefined ? "-" : `+${text.length}:${text}`;
}
