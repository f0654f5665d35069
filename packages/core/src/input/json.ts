import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
} from "./ascii.js";
import type { Input, JsonReader, JsonType } from "./input.js";
import { JsonScanner } from "./json-scanner.js";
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
const BATCH_NUMBERS = 1 << 14;
/** Enough to know a second document by. An object may be a table with millions of keys. */
const MOST_KEYS = 100;

export class WindowJsonReader implements JsonReader {
  /** Where the value that was last handed out begins. */
  valueOffset = 0;
  readonly #window: ByteWindow;
  readonly #input: Input;
  readonly #scanner: JsonScanner;
  readonly #surroundings: JsonSurroundings;

  constructor(
    window: ByteWindow,
    input: Input,
    warn: (code: string, message: string) => void,
    firstKeys?: readonly string[],
  ) {
    this.#window = window;
    this.#input = input;
    this.#scanner = new JsonScanner(window, input);
    this.#surroundings = new JsonSurroundings(window, this.#scanner, input, warn, firstKeys);
  }

  scan<T>(step: (scanner: JsonScanner) => T): Promise<T> {
    return this.#scanner.run(step);
  }

  peek(): Promise<JsonType> {
    return this.scan((scanner) => {
      const first = String.fromCharCode(scanner.peek());
      return TYPES[first] ?? (/[-\d]/.test(first) ? "number" : scanner.unexpected("a value"));
    });
  }

  async value(): Promise<unknown> {
    const value = await this.scan((scanner) => {
      this.valueOffset = scanner.offset;
      return scanner.value();
    });
    if (this.#scanner.depth === 0) await this.#surroundings.finish();
    return value;
  }

  async members(
    visit: (key: string) => void | Promise<void>,
    orArray?: () => Promise<void>,
  ): Promise<void> {
    if (this.#scanner.depth > 0) return this.#object(visit);
    const surroundings = this.#surroundings;
    const keysRead = new Set<string>();
    surroundings.takesArray = orArray !== undefined;
    await surroundings.expectObject();
    for (;;) {
      if (orArray && (await this.peek()) === "array") return orArray();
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
      while (await this.scan((scanner) => scanner.more(CLOSE_ARRAY)));
    });
  }

  async values(visit: (value: unknown, index: number) => void): Promise<void> {
    let index = 0;
    let more = true;
    const readBatch = (scanner: JsonScanner): void => {
      // Where each value begins, and where the next would.
      const starts = [scanner.at];
      try {
        while (more && scanner.at - starts[0] < BATCH_BYTES) {
          scanner.skipValue();
          more = scanner.more(CLOSE_ARRAY);
          starts.push(scanner.at);
        }
      } finally {
        this.#visitBatch(starts, (value) => visit(value, index++));
      }
    };
    await this.#array(async () => {
      while (more) await this.scan(readBatch);
    });
  }

  async scanItems(
    read: (scanner: JsonScanner) => void,
    { mayBeOpen = false }: { readonly mayBeOpen?: boolean } = {},
  ): Promise<void> {
    let isAfterItem = false;
    /** True if the array is closed. */
    const readAll = (scanner: JsonScanner): boolean => {
      for (; ; scanner.mark()) {
        if (isAfterItem) {
          if (!(mayBeOpen ? scanner.take(COMMA) : scanner.more(CLOSE_ARRAY))) break;
        } else {
          if (mayBeOpen && (scanner.hasEnded() || scanner.peek() !== OPEN_OBJECT)) break;
          scanner.peek();
          this.valueOffset = scanner.offset;
          read(scanner);
        }
        isAfterItem = !isAfterItem;
      }
      return !mayBeOpen || scanner.take(CLOSE_ARRAY);
    };
    await this.#array(() => this.scan(readAll));
  }

  async numbers(visit: (batch: Float64Array) => void): Promise<void> {
    const batch = new Float64Array(BATCH_NUMBERS);
    let more = true;
    const readBatch = (scanner: JsonScanner): void => {
      let count = 0;
      this.valueOffset = scanner.offset;
      try {
        while (more && count < batch.length) {
          count = scanner.smallNumbers(batch, count);
          scanner.mark();
          batch[count] = scanner.number();
          more = scanner.more(CLOSE_ARRAY);
          count++;
          scanner.mark();
        }
      } finally {
        if (count > 0) visit(batch.subarray(0, count));
      }
    };
    await this.#array(async () => {
      while (more) await this.scan(readBatch);
    });
  }

  async #object(
    visit: (key: string) => void | Promise<void>,
    keysRead?: Set<string>,
  ): Promise<void> {
    await this.#container(OPEN_OBJECT, async () => {
      do {
        const key = await this.scan(readKey);
        const isRead = await this.#offer(() => visit(key));
        if (isRead && keysRead && keysRead.size < MOST_KEYS) keysRead.add(key);
      } while (await this.scan((scanner) => scanner.more(CLOSE_OBJECT)));
    });
  }

  async #array(readInside: () => Promise<void | boolean>): Promise<void> {
    const isOpen = (await this.#container(OPEN_ARRAY, readInside)) === false;
    if (this.#scanner.depth > 0) return;
    await (isOpen ? this.#surroundings.finishOpen() : this.#surroundings.finish());
  }

  /** Reads the opening bracket. Unless the container is empty, `readInside` reads the rest. */
  async #container<T>(open: number, readInside: () => Promise<T>): Promise<T | undefined> {
    const isFilled = await this.scan((scanner) => scanner.open(open));
    this.#input.checkLimit("nesting", ++this.#scanner.depth);
    const result = isFilled ? await readInside() : undefined;
    this.#scanner.depth--;
    return result;
  }

  /** Lets `visit` read the next value, and skips it if `visit` does not. True if it does. */
  async #offer(visit: () => void | Promise<void>): Promise<boolean> {
    await this.peek();
    const offset = (this.valueOffset = this.#window.offset);
    await visit();
    if (this.#window.offset !== offset) return true;
    await this.scan((scanner) => scanner.discardValue());
    return false;
  }

  /** One call of `JSON.parse` checks and builds all these values. */
  #visitBatch(starts: readonly number[], visit: (value: unknown) => void): void {
    const scanner = this.#scanner;
    const count = starts.length - 1;
    let batch: unknown[] | undefined;
    try {
      const text = count > 0 ? decodeUtf8(scanner.bytes, starts[0], starts[count] - 1) : "";
      if (text.length <= this.#input.limits.tokenBytes) batch = JSON.parse(`[${text}]`) as [];
    } catch {
      // Parsing one by one, below, finds the place.
    }
    for (let i = 0; i < count; i++) {
      scanner.at = starts[i];
      scanner.peek();
      this.valueOffset = scanner.offset;
      visit(batch ? batch[i] : scanner.value());
    }
    scanner.at = starts[count];
    scanner.mark();
  }
}

function readKey(scanner: JsonScanner): string {
  if (scanner.peek() !== QUOTE) scanner.unexpected("a key in quotes");
  scanner.string();
  scanner.expect(COLON, '":"');
  return scanner.text();
}
