import {
  type BinaryReader,
  Column,
  type Frame,
  type Input,
  type Output,
  PairIndex,
  type Stack,
} from "@profpipe/core";
import { expectMagic, readCount } from "../binary.js";
import { parseFrame, UNKNOWN } from "../frames.js";

export interface Thread {
  readonly id: number;
  name?: string;
  /** How many times it has marked the end of a game frame. */
  gameFrames: number;
  /** The name of its latest mark in this game frame, as a place in `markNames`. */
  mark: number;
  /** How many events it has had, and the seconds of the first and last since its latest sample. */
  events: number;
  firstEvent: number;
  lastEvent: number;
}

const SAMPLE = 0x8000_0000;
const COLLECTING = 0x4000_0000;
const DEPTH_MASK = 0x3fff_ffff;
const END_OF_GAME_FRAME = 0;
const LONGEST_MARK = 1024;
/** Release 1.13 added the end marker and the thread names. */
const FIRST_WITH_NAMES = 0x010d00;
/** Far beyond any clock, and still a finite number of nanoseconds. */
const MAX_SECONDS = 1e12;

/** The records of an `hlprofile.dump`, in columns, since the threads' names come last. */
export class Recording {
  samplesPerSecond = 0;
  /** Events other than the end of a game frame. */
  marks = 0;
  /** The first is no mark. */
  readonly markNames: (string | undefined)[] = [undefined];
  readonly threads: Map<number, Thread> = new Map();
  // One entry for each sample.
  readonly seconds: Column<Float64Array> = new Column(Float64Array);
  readonly threadIds: Column<Int32Array> = new Column(Int32Array);
  readonly collecting: Column<Uint8Array> = new Column(Uint8Array);
  readonly gameFrames: Column<Uint32Array> = new Column(Uint32Array);
  readonly markIds: Column<Uint32Array> = new Column(Uint32Array);
  /** The seconds of the thread's first and last event since its previous sample, or NaN. */
  readonly firstEvents: Column<Float64Array> = new Column(Float64Array);
  readonly lastEvents: Column<Float64Array> = new Column(Float64Array);
  readonly stacks: Stack[] = [];

  readonly #input: Input;
  readonly #reader: BinaryReader;
  readonly #out: Output;
  /** Numbers each (file, line), under which the frame that was last defined is remembered. */
  readonly #places = new PairIndex();
  readonly #frames: Frame[] = [];
  readonly #markIds = new Map<string | undefined, number>([[undefined, 0]]);

  constructor(input: Input, out: Output) {
    this.#input = input;
    this.#reader = input.binary();
    this.#out = out;
  }

  async read(): Promise<void> {
    const reader = this.#reader;
    await expectMagic(this.#input, reader, "PROF", "a HashLink CPU profile");
    await reader.need(8, "the header");
    const version = reader.i32();
    this.samplesPerSecond = reader.i32();
    while (await reader.has(1)) {
      await reader.need(8, "a record");
      const seconds = reader.f64();
      if (seconds === -1) return this.#readNames();
      if (!(Math.abs(seconds) < MAX_SECONDS)) this.#input.fail(`a record has the time ${seconds}`);
      await reader.need(8, "a record");
      const thread = this.#thread(reader.i32());
      const tag = reader.u32();
      if (tag & SAMPLE) await this.#readSample(seconds, thread, tag);
      else await this.#readEvent(seconds, thread, tag);
    }
    if (version >= FIRST_WITH_NAMES) {
      this.#out.warn("maybe-truncated", "the profile has no end marker; it may be cut short", {
        incomplete: true,
      });
    }
  }

  #thread(id: number): Thread {
    let thread = this.threads.get(id);
    thread ??= { id, gameFrames: 0, mark: 0, events: 0, firstEvent: NaN, lastEvent: NaN };
    this.threads.set(id, thread);
    return thread;
  }

  async #readSample(seconds: number, thread: Thread, tag: number): Promise<void> {
    const reader = this.#reader;
    const depth = tag & DEPTH_MASK;
    this.#input.checkLimit("stackDepth", depth);
    const frames: Frame[] = [];
    while (frames.length < depth) {
      if (reader.available < 4) await reader.need(4, "a frame");
      const file = reader.i32();
      if (file === -1) {
        frames.push(this.#out.frame({ func: { name: UNKNOWN } }));
        continue;
      }
      if (reader.available < 4) await reader.need(4, "a frame");
      const line = reader.i32();
      frames.push(file < 0 ? this.#recall(file, line) : await this.#define(file, line));
    }
    this.stacks.push(this.#out.stack(frames.reverse()));
    this.seconds.push(seconds);
    this.threadIds.push(thread.id);
    this.collecting.push(tag & COLLECTING ? 1 : 0);
    this.gameFrames.push(thread.gameFrames);
    this.markIds.push(thread.mark);
    this.firstEvents.push(thread.firstEvent);
    this.lastEvents.push(thread.lastEvent);
    thread.firstEvent = thread.lastEvent = NaN;
  }

  async #define(file: number, line: number): Promise<Frame> {
    const length = await readCount(this.#input, this.#reader, "letters in a frame");
    await this.#reader.need(length * 2, "the text of a frame");
    const text = new TextDecoder("utf-16le").decode(this.#reader.bytes(length * 2));
    return (this.#frames[this.#places.intern(file, line)] = this.#out.frame(parseFrame(text)));
  }

  #recall(file: number, line: number): Frame {
    const place = this.#places.find(file & ~SAMPLE, line);
    if (place < 0) this.#input.fail("a sample refers to a frame that was never defined");
    return this.#frames[place];
  }

  async #readEvent(seconds: number, thread: Thread, code: number): Promise<void> {
    await this.#reader.need(4, "an event");
    const name = await this.#readMarkName(this.#reader.i32());
    if (code === END_OF_GAME_FRAME) thread.gameFrames++;
    else this.marks++;
    thread.events++;
    if (Number.isNaN(thread.firstEvent)) thread.firstEvent = seconds;
    thread.lastEvent = seconds;
    const mark = code === END_OF_GAME_FRAME ? undefined : name;
    if (!this.#markIds.has(mark)) this.#markIds.set(mark, this.markNames.push(mark) - 1);
    thread.mark = this.#markIds.get(mark) as number;
  }

  /** An event may carry any bytes. They are a name if they read as one short line of text. */
  async #readMarkName(length: number): Promise<string | undefined> {
    if (length <= 0 || length > LONGEST_MARK)
      return void (await this.#reader.skip(length, "an event"));
    await this.#reader.need(length, "an event");
    const bytes = this.#reader.bytes(length);
    const text = new TextDecoder("utf-16le").decode(bytes);
    // Pairs of ASCII letters would read as Chinese.
    const isAscii = bytes.every((byte) => byte >= 0x20 && byte < 0x7f);
    return isAscii || /[\p{Cc}\p{Cn}\p{Co}\ufffd]/u.test(text) ? undefined : text;
  }

  async #readNames(): Promise<void> {
    const reader = this.#reader;
    if (!(await reader.has(1))) return;
    for (let left = await readCount(this.#input, reader, "thread names"); left > 0; left--) {
      await reader.need(8, "a thread's name");
      const thread = this.threads.get(reader.i32());
      const length = reader.i32();
      await reader.need(length, "a thread's name");
      const name = new TextDecoder().decode(reader.bytes(length));
      if (thread && name !== "") thread.name = name;
    }
    if (await reader.has(1)) this.#input.fail("there is more data after the end of the profile");
  }
}
