import { Column, type Input, PairIndex } from "@profpipe/core";

export const EMPTY_PATH = -1;

/**
 * Stacks as numbered pairs of a parent path and a frame's index, because the frames themselves
 * may come later in the file. A parent's number is below its children's.
 */
export class Paths extends PairIndex {
  parentOf(path: number): number {
    return this.first(path) | 0;
  }

  frameOf(path: number): number {
    return this.second(path);
  }
}

/** The samples of one profile. An evented profile has one for each span between two events. */
export class Timeline {
  readonly paths: Column<Int32Array> = new Column(Int32Array, 16);
  readonly weights: Column<Float64Array> = new Column(Float64Array, 16);
  /** When each span begins. Only an evented profile says; a sampled one has no gaps. */
  readonly starts: Column<Float64Array> = new Column(Float64Array, 16);
  /** The frames that are open. */
  open: number = EMPTY_PATH;
  #depth = 0;
  #now = -Infinity;
  readonly #table: Paths;
  readonly #input: Input;

  constructor(table: Paths, input: Input) {
    this.#table = table;
    this.#input = input;
  }

  addSample(frames: unknown): void {
    if (!Array.isArray(frames)) this.#input.fail("a sample must be a list of frame indices");
    this.#input.checkLimit("stackDepth", frames.length);
    let path = EMPTY_PATH;
    for (const frame of frames) path = this.#table.intern(path, this.#frameIndex(frame));
    this.paths.push(path);
  }

  addWeight(weight: unknown): void {
    if (typeof weight !== "number" || !(weight >= 0 && weight < Infinity)) {
      this.#input.fail("a weight must be a number, and not negative");
    }
    this.weights.push(weight);
  }

  addEvent(event: unknown): void {
    const input: Input = this.#input;
    const { type, at, frame } = Object(event) as Record<string, unknown>;
    if ((type !== "O" && type !== "C") || typeof at !== "number" || !Number.isFinite(at)) {
      input.fail('an event must have the "type" "O" or "C", and a number "at"');
    }
    if (at < this.#now)
      input.fail(`events are out of order: time goes back from ${this.#now} to ${at}`);
    const index = this.#frameIndex(frame);
    if (at > this.#now && this.open !== EMPTY_PATH) {
      this.paths.push(this.open);
      this.starts.push(this.#now);
      this.weights.push(at - this.#now);
    }
    this.#now = at;

    if (type === "O") {
      input.checkLimit("stackDepth", ++this.#depth);
      this.open = this.#table.intern(this.open, index);
      return;
    }
    const innermost = this.open === EMPTY_PATH ? undefined : this.#table.frameOf(this.open);
    if (innermost !== index) {
      const open = innermost === undefined ? "no frame" : `the inner frame ${innermost}`;
      input.fail(
        `events are out of order: frame ${index} is closed at ${at} while ${open} is open`,
      );
    }
    this.#depth--;
    this.open = this.#table.parentOf(this.open);
  }

  #frameIndex(frame: unknown): number {
    if (typeof frame === "number" && frame >= 0 && (frame | 0) === frame) return frame;
    return this.#input.fail("a frame index must be a whole number from 0");
  }
}
