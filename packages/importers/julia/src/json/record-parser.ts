import { type Frame, isProfpipeError } from "@profpipe/core";
import type { ProfileRecord } from "../profile.js";
import { FrameCache, type FrameText } from "./frame-cache.js";
import type { RecordDecoder } from "./records.js";

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const REFUSED = -1;

/**
 * The fast way through a record of the usual shape: a flat object around one array of flat
 * objects. `JSON.parse` still checks every byte, but sees each distinct frame only once. Any other
 * record is refused, and read or reported in the ordinary way.
 */
export class RecordParser {
  readonly #decoder: RecordDecoder;
  readonly #emit: (record: ProfileRecord) => void;
  readonly #cache = new FrameCache();
  readonly #utf8 = new TextDecoder();
  #bytes: Uint8Array = new Uint8Array(0);
  #view: DataView = new DataView(this.#bytes.buffer);

  constructor(decoder: RecordDecoder, emit: (record: ProfileRecord) => void) {
    this.#decoder = decoder;
    this.#emit = emit;
  }

  /** Emits the record at `start` and returns the index after it, or -1. */
  parse(bytes: Uint8Array, start: number, end: number): number {
    if (bytes !== this.#bytes) {
      this.#bytes = bytes;
      this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    }
    if (bytes[start] !== OPEN_OBJECT) return REFUSED;
    const open = nextBracket(bytes, start + 1, end, OPEN_ARRAY);
    if (open === REFUSED) return REFUSED;

    let record: ProfileRecord;
    let last: number;
    try {
      const frames: Frame[] = [];
      const close = this.#readFrames(open + 1, end, frames);
      last = close === REFUSED ? REFUSED : nextBracket(bytes, close + 1, end, CLOSE_OBJECT);
      if (last === REFUSED) return REFUSED;
      const withoutFrames = this.#text(start, open + 1) + this.#text(close, last + 1);
      record = this.#decoder.record(JSON.parse(withoutFrames), frames);
    } catch (error) {
      if (error instanceof SyntaxError || isProfpipeError(error, "malformed")) return REFUSED;
      throw error;
    }
    this.#emit(record);
    return last + 1;
  }

  /** Adds the array's frames to `frames`, and returns the index of its closing bracket. */
  #readFrames(start: number, end: number, frames: Frame[]): number {
    const bytes = this.#bytes;
    this.#cache.restart();
    let at = skipBlanks(bytes, start, end);
    if (at < end && bytes[at] === CLOSE_ARRAY) return at;
    for (;;) {
      const known = this.#cache.guess(this.#view, at, end) ?? this.#findFrame(at, end);
      if (known === undefined) return REFUSED;
      frames.push(known.frame);
      at = skipBlanks(bytes, at + known.length, end);
      if (at === end) return REFUSED;
      if (bytes[at] !== COMMA) return bytes[at] === CLOSE_ARRAY ? at : REFUSED;
      at = skipBlanks(bytes, at + 1, end);
    }
  }

  #findFrame(start: number, end: number): FrameText | undefined {
    if (this.#bytes[start] !== OPEN_OBJECT) return undefined;
    const last = nextBracket(this.#bytes, start + 1, end, CLOSE_OBJECT);
    if (last === REFUSED) return undefined;
    return this.#cache.find(this.#view, start, last + 1, () =>
      this.#decoder.frame(JSON.parse(this.#text(start, last + 1))),
    );
  }

  #text(start: number, end: number): string {
    return this.#utf8.decode(this.#bytes.subarray(start, end));
  }
}

/** The index of the first bracket outside a string, if that bracket is `wanted`. */
function nextBracket(bytes: Uint8Array, start: number, end: number, wanted: number): number {
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < end && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (
      byte === OPEN_ARRAY ||
      byte === CLOSE_ARRAY ||
      byte === OPEN_OBJECT ||
      byte === CLOSE_OBJECT
    ) {
      return byte === wanted ? at : REFUSED;
    }
  }
  return REFUSED;
}

function skipBlanks(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && isBlank(bytes[at])) at++;
  return at;
}

function isBlank(byte: number): boolean {
  return byte <= 0x20 && (byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09);
}
