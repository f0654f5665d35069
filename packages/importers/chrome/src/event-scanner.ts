// Most events of a large trace are spans or of no use, and building objects for them would take most
// of the time. This reads the few members that a span needs from the bytes, and skips the rest.
import { ASYNC_PHASES } from "./async-events.js";
import type { Kind } from "./spans.js";
import type { Trace } from "./trace.js";

const [QUOTE, COMMA, DOT, ZERO, COLON, BACKSLASH] = [0x22, 0x2c, 0x2e, 0x30, 0x3a, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const SPACE = 0x20;

/** A key of up to four letters as one number. */
const code = (key: string): number => [...key].reduce((all, c) => (all << 8) | c.charCodeAt(0), 0);
const [PH, NAME, TS, DUR, PID, TID] = ["ph", "name", "ts", "dur", "pid", "tid"].map(code);
const [BEGIN, END, COMPLETE, METADATA, PROFILE] = [..."BEXMP"].map(code);
const ASYNC = new Set(ASYNC_PHASES.map(code));

const decoder = new TextDecoder();

export class EventScanner {
  readonly #trace: Trace;
  readonly #needsArgs: boolean;
  /** The names met so far, by the hash of their bytes. */
  readonly #names = new Map<number, { bytes: Uint8Array; text: string }>();

  constructor(trace: Trace, needsArgs: boolean) {
    this.#trace = trace;
    this.#needsArgs = needsArgs;
  }

  /** Adds the event at `start` to the trace, and returns the index after it, or -1 if it is not whole. */
  scan(bytes: Uint8Array, start: number, end: number): number {
    if (bytes[start] !== OPEN_OBJECT) return -1;
    let phase = 0;
    let [name, nameEnd, pid, tid, ts, dur] = [0, 0, 0, 0, NaN, NaN];
    let at = start;
    do {
      at = skipSpace(bytes, at + 1, end);
      if (bytes[at] !== QUOTE) return -1;
      const keyStart = ++at;
      let key = 0;
      for (; at < end && bytes[at] !== QUOTE; at++) key = (key << 8) | bytes[at];
      if (at - keyStart > 4) key = 0;
      at = skipSpace(bytes, at + 1, end);
      if (bytes[at] !== COLON) return -1;
      const from = skipSpace(bytes, at + 1, end);
      const to = skipValue(bytes, from, end);

      if (key === PH) phase = to - from === 3 ? bytes[from + 1] : 0;
      else if (key === TS) ts = numberAt(bytes, from, to);
      else if (key === DUR) dur = numberAt(bytes, from, to);
      else if (key === PID) pid = numberAt(bytes, from, to);
      else if (key === TID) tid = numberAt(bytes, from, to);
      else if (key === NAME) {
        name = from;
        nameEnd = to;
      }
      at = skipSpace(bytes, to, end);
    } while (at < end && bytes[at] === COMMA);
    if (at >= end || bytes[at++] !== CLOSE_OBJECT) return -1;

    const trace = this.#trace;
    const isSpan = phase === COMPLETE || phase === BEGIN || phase === END;
    const isAsync = !isSpan && ASYNC.has(phase);
    if ((isSpan || isAsync) && trace.hasSamples) return at;
    if (phase !== METADATA && phase !== PROFILE && phase !== 0 && !isAsync) {
      const text = this.#nameAt(bytes, name, nameEnd);
      if (text !== undefined && !trace.needsWhole(text)) {
        if (!isSpan) return at;
        const isPlain = !Number.isNaN(pid + tid + ts + (phase === COMPLETE ? dur : 0));
        if (isPlain && !this.#needsArgs) {
          trace.addSpan(pid, tid, String.fromCharCode(phase) as Kind, text, ts, dur);
          return at;
        }
      }
    }
    const event = parse(bytes, start, at);
    if (event === undefined) return -1;
    trace.addEvent(event);
    return at;
  }

  /** Undefined if it is no string. */
  #nameAt(bytes: Uint8Array, from: number, to: number): string | undefined {
    if (from === to) return "";
    let hash = 0;
    for (let at = from; at < to; at++) hash = (Math.imul(hash, 31) + bytes[at]) & 0x3fffffff;
    const known = this.#names.get(hash);
    if (known?.bytes.length === to - from) {
      let at = from;
      while (at < to && bytes[at] === known.bytes[at - from]) at++;
      if (at === to) return known.text;
    }
    const text = parse(bytes, from, to);
    if (typeof text !== "string") return undefined;
    if (this.#names.size >= MOST_NAMES) this.#names.clear();
    this.#names.set(hash, { bytes: bytes.slice(from, to), text });
    return text;
  }
}

const MOST_NAMES = 1 << 16;

function parse(bytes: Uint8Array, from: number, to: number): unknown {
  try {
    return JSON.parse(decoder.decode(bytes.subarray(from, to)));
  } catch {
    return undefined;
  }
}

function skipSpace(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && bytes[at] <= SPACE) at++;
  return at;
}

/** The index after the value at `at`, or at least `end`. What is inside is not checked. */
function skipValue(bytes: Uint8Array, at: number, end: number): number {
  for (let depth = 0; at < end; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < end && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
      if (depth === 0) return at + 1;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      depth++;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (depth-- <= 1) return at + 1 + depth;
    } else if (depth === 0 && (byte === COMMA || byte <= SPACE)) {
      return at;
    }
  }
  return end;
}

/** NaN for all but digits with or without a fraction, which leaves the event to `JSON.parse`. */
function numberAt(bytes: Uint8Array, from: number, to: number): number {
  let [whole, fraction, scale] = [0, 0, 1];
  let at = from;
  for (; at < to && isDigit(bytes[at]); at++) whole = whole * 10 + (bytes[at] - ZERO);
  if (at === from) return NaN;
  if (at < to && bytes[at] === DOT) {
    for (at++; at < to && isDigit(bytes[at]); at++, scale *= 10) {
      fraction = fraction * 10 + (bytes[at] - ZERO);
    }
  }
  return at === to ? whole + fraction / scale : NaN;
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}
