import type { Input, JsonReader, JsonType } from "./input.js";
import { END, JsonCursor } from "./json-cursor.js";
import { NumberParser } from "./json-numbers.js";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isSpace,
  JsonScanner,
  LF,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
} from "./json-scanner.js";
import { JsonSurroundings } from "./json-surroundings.js";
import { type ByteWindow, decodeUtf8 } from "./window.js";

const TYPES: Readonly<Record<string, JsonType | undefined>> = {
  "{": "object",
  "[": "array",
  '"': "string",
  t: "boolean",
  f: "boolean",
  n: "null",
};

/** Values are parsed in batches of about this size, so that they die young. */
const BATCH_BYTES = 1 << 16;
/** Enough to know a second document by. An object may be a table with millions of keys. */
const MOST_KEYS = 100;

export class WindowJsonReader implements JsonReader {
  /** Where the value that was last handed out begins. */
  valueOffset = 0;
  readonly #window: ByteWindow;
  readonly #input: Input;
  readonly #cursor: JsonCursor;
  readonly #surroundings: JsonSurroundings;
  #depth = 0;

  constructor(window: ByteWindow, input: Input, warn: (code: string, message: string) => void) {
    this.#window = window;
    this.#input = input;
    this.#cursor = new JsonCursor(window, input);
    this.#surroundings = new JsonSurroundings(window, input, warn);
  }

  async peek(): Promise<JsonType> {
    const first = String.fromCharCode(await this.#cursor.peek());
    return TYPES[first] ?? (/[-\d]/.test(first) ? "number" : this.#cursor.unexpected("a value"));
  }

  async value(): Promise<unknown> {
    const window = this.#window;
    const end = await this.#findValueEnd(true);
    const value = this.#parse(window.start, end);
    window.start = end;
    if (this.#depth === 0) await this.#surroundings.finish();
    return value;
  }

  async members(
    visit: (key: string) => void | Promise<void>,
    orArray?: () => Promise<void>,
  ): Promise<void> {
    if (this.#depth > 0) return this.#object(visit);
    const surroundings = this.#surroundings;
    const keysRead = new Set<string>();
    surroundings.takesArray = orArray !== undefined;
    await surroundings.expectObject();
    for (;;) {
      if (orArray && (await this.#cursor.peek()) === OPEN_ARRAY) return orArray();
      const isOneLine = (await surroundings.keysOfLine()) !== undefined;
      await this.#object(visit, keysRead);
      if (keysRead.size > 0 || !isOneLine || !(await surroundings.findObject())) break;
      surroundings.countLogLine();
    }
    await surroundings.finish(keysRead);
  }

  async items(visit: (index: number) => void | Promise<void>): Promise<void> {
    await this.#array(async () => {
      let index = 0;
      do await this.#offer(() => visit(index++));
      while (await this.#cursor.take(COMMA));
    });
  }

  async values(visit: (value: unknown, index: number) => void): Promise<void> {
    await this.#array(async () => {
      const window = this.#window;
      const scanner = new JsonScanner();
      let index = 0;
      let scanned = 0;
      for (;;) {
        const { bytes, start, end } = window;
        const ends: number[] = [];
        let stop = start + scanned - 1;
        do {
          stop = scanner.scan(bytes, stop + 1, end, true);
          if (stop >= 0 && bytes[stop] !== LF) ends.push(stop);
        } while (stop >= 0 && bytes[stop] === COMMA && stop - start < BATCH_BYTES);
        this.#checkNesting(scanner.deepest);
        this.#visitBatch(ends, (value) => visit(value, index++));

        if (stop < 0) {
          scanned = end - window.start;
          if (!(await window.extend())) this.#cursor.endsEarly("the rest of an array");
        } else if (bytes[stop] === COMMA) {
          scanned = 0;
        } else {
          if (bytes[stop] === LF) await this.#failInString(stop);
          window.start = stop;
          return;
        }
      }
    });
  }

  async parseItems(
    parse: (bytes: Uint8Array, start: number, end: number) => number,
    otherwise: (value: unknown) => void,
    { mayBeOpen = false }: { readonly mayBeOpen?: boolean } = {},
  ): Promise<void> {
    const window = this.#window;
    const parseUpTo = (end: number): boolean => {
      this.valueOffset = window.offset;
      const after = parse(window.bytes, window.start, end);
      if (after < 0) return false;
      this.#beginValue(window.start, after);
      window.start = after;
      return true;
    };
    const isOver = async (): Promise<boolean> =>
      (await this.#cursor.peek()) !== OPEN_OBJECT && mayBeOpen;
    await this.#array(async () => {
      do {
        if (await isOver()) return;
        let parsed = parseUpTo(window.end);
        while (parsed && this.#cursor.takeCommaAtHand()) parsed = parseUpTo(window.end);
        if (!parsed && (await isOver())) return;
        if (!parsed && !parseUpTo(await this.#findValueEnd(true))) otherwise(await this.value());
      } while (await this.#cursor.take(COMMA));
    }, mayBeOpen);
  }

  async numbers(visit: (batch: Float64Array) => void): Promise<void> {
    await this.#array(async () => {
      const parser = new NumberParser();
      for (;;) {
        this.valueOffset = this.#window.offset;
        const stop = parser.fill(this.#window);
        if (parser.count > 0) visit(parser.batch.subarray(0, parser.count));
        if (stop === "closed") return;
        if (stop === "invalid") this.#cursor.unexpected("a list of numbers");
        if (stop === "starved" && !(await this.#window.extend())) {
          this.#cursor.endsEarly("the rest of an array");
        }
      }
    });
  }

  async #object(
    visit: (key: string) => void | Promise<void>,
    keysRead?: Set<string>,
  ): Promise<void> {
    await this.#container(OPEN_OBJECT, async () => {
      do {
        if ((await this.#cursor.peek()) !== QUOTE) this.#cursor.unexpected("a key in quotes");
        const key = (await this.value()) as string;
        await this.#cursor.expect(COLON, '":"');
        const isRead = await this.#offer(() => visit(key));
        if (isRead && keysRead && keysRead.size < MOST_KEYS) keysRead.add(key);
      } while (await this.#cursor.take(COMMA));
    });
  }

  async #array(readInside: () => Promise<void>, mayBeOpen = false): Promise<void> {
    const isClosed = await this.#container(OPEN_ARRAY, readInside, mayBeOpen);
    if (this.#depth > 0) return;
    await (isClosed ? this.#surroundings.finish() : this.#surroundings.finishOpen());
  }

  /** Reads the brackets, and calls `readInside` unless there is nothing between them. True if it was closed. */
  async #container(
    open: number,
    readInside: () => Promise<void>,
    mayBeOpen = false,
  ): Promise<boolean> {
    const close = open === OPEN_ARRAY ? CLOSE_ARRAY : CLOSE_OBJECT;
    await this.#cursor.expect(open, open === OPEN_ARRAY ? "an array" : "an object");
    this.#input.checkLimit("nesting", ++this.#depth);
    if ((await this.#cursor.peek()) !== close) await readInside();
    const isClosed = await this.#cursor.take(close);
    if (!isClosed && !mayBeOpen) this.#cursor.unexpected(`"," or "${String.fromCharCode(close)}"`);
    this.#depth--;
    return isClosed;
  }

  /** Lets `visit` read the next value, and skips it if `visit` does not. True if it does. */
  async #offer(visit: () => void | Promise<void>): Promise<boolean> {
    await this.peek();
    const offset = (this.valueOffset = this.#window.offset);
    await visit();
    if (this.#window.offset !== offset) return true;
    this.#window.start = await this.#findValueEnd(false);
    return false;
  }

  /** The index after the next value. With `keep`, the window still starts at its first byte. */
  async #findValueEnd(keep: boolean): Promise<number> {
    const window = this.#window;
    const type = await this.peek();
    const bracket = type === "object" || type === "array" ? 1 : 0;
    const scanner = new JsonScanner();
    for (let scanned = bracket; ;) {
      const stop = scanner.scan(window.bytes, window.start + scanned, window.end, bracket === 0);
      this.#checkNesting(scanner.deepest + bracket);
      if (stop >= 0) {
        if (window.bytes[stop] === LF) await this.#failInString(stop);
        return stop + bracket;
      }
      if (!keep) window.start = window.end;
      scanned = window.end - window.start;
      if (await window.extend()) continue;
      if (this.#depth === 0 && bracket === 0) return window.end;
      this.#cursor.endsEarly("the rest of a value");
    }
  }

  /** Parses and visits the values that end at `ends`, and moves the window past the last. */
  #visitBatch(ends: readonly number[], visit: (value: unknown) => void): void {
    if (ends.length === 0) return;
    const window = this.#window;
    let batch: unknown[] = [];
    try {
      const text = decodeUtf8(window.bytes, window.start, ends[ends.length - 1]);
      batch = JSON.parse(`[${text}]`) as unknown[];
    } catch {
      // Parsing one by one, below, finds the place.
    }
    const parsed = batch.length === ends.length;
    for (let i = 0; i < ends.length; i++) {
      if (parsed) this.#beginValue(window.start, ends[i]);
      visit(parsed ? batch[i] : this.#parse(window.start, ends[i]));
      window.start = ends[i] + 1;
    }
  }

  #beginValue(from: number, to: number): void {
    const { bytes, base } = this.#window;
    let at = from;
    while (at < to && isSpace(bytes[at])) at++;
    this.valueOffset = base + at;
    if (to - at > this.#input.limits.tokenBytes) this.#input.checkLimit("tokenBytes", to - at);
  }

  #parse(from: number, to: number): unknown {
    this.#beginValue(from, to);
    try {
      return JSON.parse(decodeUtf8(this.#window.bytes, from, to));
    } catch {
      // The engine's message quotes the text, which may be a private string of a heap.
      return this.#input.fail("the value that begins here is not valid JSON");
    }
  }

  #checkNesting(furtherLevels: number): void {
    this.#input.checkLimit("nesting", this.#depth + furtherLevels);
  }

  async #failInString(lineEnd: number): Promise<never> {
    this.#window.start = lineEnd;
    const position = { offset: this.#window.offset };
    if ((await this.#cursor.peek()) === END) this.#cursor.endsEarly("the rest of a string");
    return this.#input.fail("a string is still open at the end of its line", { position });
  }
}
