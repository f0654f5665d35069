import {
  checkMemory,
  type Frame,
  framesOf,
  perFrame,
  perStack,
  type Runtime,
  type Stack,
} from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { frameId, stackId } from "./ids.js";
import type { Contents, FrameRow, Series } from "./schema.js";

/** The distinct frames and stacks of the captures that wait to be written. */
export class Dictionary {
  readonly #frames = new Map<bigint, FrameRow>();
  readonly #frameIds = new Map<string, bigint>();
  readonly #stacks = new Map<bigint, readonly bigint[]>();
  /** The depths of the stacks, added up. */
  size = 0;

  /** Gives a stack's id, and keeps the stack. */
  interner(isLibrary: Runtime["isLibrary"]): (stack: Stack) => bigint {
    const idOf = perFrame((frame) => {
      const row = rowOf(frame, isLibrary?.(frame.func.file.replaceAll("\\", "/"), frame) ?? false);
      return cached(this.#frameIds, JSON.stringify(Object.values(row)), (text) => {
        const id = frameId(text);
        this.#frames.set(id, { frame: id, ...row });
        return id;
      });
    });
    return perStack((stack) => {
      const frames = framesOf(stack).map(idOf);
      const id = stackId(frames);
      if (!this.#stacks.has(id)) {
        checkMemory(frames.length);
        this.#stacks.set(id, frames);
        this.size += frames.length;
      }
      return id;
    });
  }

  /** These samples, with the stacks and frames that they use. */
  contentsOf(samples: readonly (readonly Series[])[]): Contents {
    const stacks = new Map<bigint, readonly bigint[]>();
    const frames = new Map<bigint, FrameRow>();
    for (const series of samples.flat()) {
      for (const id of series.stacks) stacks.set(id, this.#stacks.get(id) as bigint[]);
    }
    for (const ids of stacks.values()) {
      for (const id of ids) frames.set(id, this.#frames.get(id) as FrameRow);
    }
    return { samples, stacks, frames };
  }
}

function rowOf(frame: Frame, library: boolean): Omit<FrameRow, "frame"> {
  const { func, inlined, internal } = frame;
  // No file has a line beyond 32 bits, so such a number says that the line is unknown.
  const place = (value: number): number => ((value | 0) === value ? value : 0);
  return {
    name: func.name,
    file: func.file,
    func_line: place(func.line),
    func_col: place(func.column),
    line: place(frame.line),
    col: place(frame.column),
    inlined,
    internal,
    library,
    address: frame.address ?? null,
    display_name: frame.displayName ?? null,
    display_path: frame.displayPath ?? null,
  };
}
