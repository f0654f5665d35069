import { CR, LF, OPEN_ARRAY, OPEN_OBJECT, SPACE } from "./ascii.js";
import type { Input } from "./input.js";
import type { JsonScanner } from "./json-scanner.js";
import { type ByteWindow, decodeUtf8 } from "./window.js";

const END = -1;
/** An object on a longer line than this is data, whatever its keys. */
const LONGEST_LOG_LINE = 4096;
/** How Node.js and Python print an object: `{ port: 80 }`, `{'port': 80}`. */
const NOT_JSON = /^\{[ \t]*[^\s"}].*\}\s*$/;
/** Unlike `[INFO] listening`. */
const ARRAY_OF_OBJECTS = /^\[\s*(?:\{\s*"|[{\]]?\s*$)/;

/**
 * Passes over the console lines above and below a JSON document. A logger may write JSON too, so
 * an object on one short line is told from a document by having no member that the importer reads.
 */
export class JsonSurroundings {
  /** True when the document may be an array of objects, as well as an object. */
  takesArray = false;
  readonly #window: ByteWindow;
  readonly #scanner: JsonScanner;
  readonly #input: Input;
  readonly #warn: (code: string, message: string) => void;
  readonly #firstKeys: readonly string[] | undefined;
  #skipped = 0;

  constructor(
    window: ByteWindow,
    scanner: JsonScanner,
    input: Input,
    warn: (code: string, message: string) => void,
    firstKeys?: readonly string[],
  ) {
    this.#firstKeys = firstKeys;
    this.#window = window;
    this.#scanner = scanner;
    this.#input = input;
    this.#warn = warn;
  }

  /** Moves to the next line that begins a JSON object. False if there is none. */
  async findObject(): Promise<boolean> {
    for (let next = await this.#peek(); next !== END; next = await this.#peek()) {
      if (next === OPEN_OBJECT && (await this.#mayBeDocument())) return true;
      if (await this.#isArray(next)) return true;
      await this.#skipLine();
    }
    return false;
  }

  /** Moves to the first such line. */
  async expectObject(): Promise<void> {
    if (await this.findObject()) return;
    if (this.#skipped === 0) await this.#scanner.run((scanner) => scanner.unexpected("an object"));
    this.#input.fail("expected a JSON object", { position: { offset: 0 } });
  }

  /** The keys of the object at the cursor, if it is all that a short line holds. */
  async keysOfLine(): Promise<string[] | undefined> {
    try {
      return Object.keys(JSON.parse((await this.#shortLine()) ?? "") as object);
    } catch {
      return undefined;
    }
  }

  /** Counts an object that was read and proved to be a line of a log. */
  countLogLine(): void {
    this.#skipped++;
  }

  /**
   * Reads to the end. Lines of other text may follow a document; more of its kind would be lost data.
   *
   * @param keysRead - Those of the document's members that the importer had a use for.
   */
  async finish(keysRead: ReadonlySet<string> = new Set()): Promise<void> {
    await this.#finishLine();
    await this.#skipRest(async (next) => {
      if (next === OPEN_OBJECT) return !(await this.#isLogLine(keysRead));
      return '}],"'.includes(String.fromCharCode(next)) || (await this.#isArray(next));
    });
  }

  /** Reads to the end after an array that was not closed. Any member may be of an item behind damage. */
  async finishOpen(): Promise<void> {
    await this.#skipRest(async () => /"\s*:/.test((await this.#shortLine()) ?? '":'));
  }

  /** The next byte that is not blank. */
  #peek(): Promise<number> {
    return this.#scanner.run((scanner) => (scanner.hasEnded() ? END : scanner.peek()));
  }

  async #isArray(next: number): Promise<boolean> {
    if (next !== OPEN_ARRAY || !this.takesArray) return false;
    return ARRAY_OF_OBJECTS.test((await this.#shortLine()) ?? "[");
  }

  async #skipRest(isData: (next: number) => Promise<boolean>): Promise<void> {
    for (let next = await this.#peek(); next !== END; next = await this.#peek()) {
      if (await isData(next)) this.#refuseMore();
      await this.#skipLine();
    }
    if (this.#skipped === 0) return;
    this.#warn("skipped-text", `skipped ${this.#skipped} line(s) of text around the JSON`);
  }

  async #isLogLine(keysRead: ReadonlySet<string>): Promise<boolean> {
    if (!(await this.#mayBeDocument())) return true;
    const keys = keysRead.size > 0 || this.takesArray ? await this.keysOfLine() : undefined;
    return keys?.every((key) => !keysRead.has(key)) ?? false;
  }

  async #mayBeDocument(): Promise<boolean> {
    const line = (await this.#shortLine()) ?? "";
    const key = /^\{\s*"([^"]*)"/.exec(line)?.[1];
    return !NOT_JSON.test(line) && (key === undefined || (this.#firstKeys?.includes(key) ?? true));
  }

  /** Besides blanks, the last line may end in the NUL of a C string or the Ctrl-Z of DOS. */
  async #finishLine(): Promise<void> {
    const window = this.#window;
    do {
      for (; window.start < window.end; window.start++) {
        const byte = window.bytes[window.start];
        if (byte === LF || byte === CR) return;
        if (byte > SPACE) this.#refuseMore();
      }
    } while (await window.extend());
  }

  #refuseMore(): never {
    return this.#input.fail("there is more data after the end of the JSON document", {
      position: { offset: this.#window.offset },
      hint: "If several captures were written to one file, split it.",
    });
  }

  /** The rest of the line, which stays unread, unless it is too long for a log. */
  async #shortLine(): Promise<string | undefined> {
    const window = this.#window;
    const longest = Math.min(LONGEST_LOG_LINE, this.#input.limits.tokenBytes);
    let length = 0;
    do {
      const { bytes, start, end } = window;
      for (; start + length < end; length++) {
        if (isLineEnd(bytes[start + length])) return decodeUtf8(bytes, start, start + length);
        if (length >= longest) return undefined;
      }
    } while (await window.lookAhead());
    return decodeUtf8(window.bytes, window.start, window.end);
  }

  async #skipLine(): Promise<void> {
    const window = this.#window;
    this.#skipped++;
    do {
      while (window.start < window.end && !isLineEnd(window.bytes[window.start])) window.start++;
    } while (window.start === window.end && (await window.extend()));
  }
}

function isLineEnd(byte: number): boolean {
  return byte === LF || byte === CR;
}
