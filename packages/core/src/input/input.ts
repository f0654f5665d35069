import type { InputFaults } from "./faults.js";
import type { JsonScanner } from "./json-scanner.js";

/**
 * One input, already unzipped and, if it has a byte-order mark, turned into plain UTF-8.
 * Read it in one of four ways: `lines`, `json`, `binary` or `chunks`.
 */
export interface Input extends InputFaults {
  readonly name: string;
  /** Set for a regular file. */
  readonly file?: RegularFile | undefined;
  /** The bytes, in chunks of any size. They may be kept, but not written to. */
  chunks(): AsyncIterable<Uint8Array>;
  /**
   * Calls `visit` with each line, blank ones too, without its LF, CRLF or CR. `terminated` is
   * false for a last line that has no line end: if that one does not parse, the file was cut short.
   */
  lines(visit: (line: string, number: number, terminated: boolean) => void): Promise<LinesSummary>;
  /** If the document begins with one of `firstKeys`, any other object on one line is console text. */
  json(options?: { readonly firstKeys?: readonly string[] }): JsonReader;
  binary(): BinaryReader;
}

export interface RegularFile {
  readonly size: number;
  /** Its place on the disk, its size and its times, when it was opened. */
  readonly stamp: string;
  /** It takes a pass over the bytes, and is for file systems whose times are coarse. */
  checksum(): Promise<number>;
  /** Reads what is left. False if its bytes or its text gave a warning, or it was written to meanwhile. */
  endsCleanly(): Promise<boolean>;
}

export interface LinesSummary {
  readonly count: number;
  /** False when the last line has no line end, which is how a crash usually leaves a file. */
  readonly terminated: boolean;
}

export type JsonType = "object" | "array" | "string" | "number" | "boolean" | "null";

/**
 * Walks one JSON document without holding it. Each method reads the next value. Lines of console
 * output before and after the document are skipped with a warning. So is a logger's one-line object,
 * if `members` reads none of its values.
 *
 * @example
 * ```ts
 * const json = input.json();
 * await json.members(async (key) => {
 *   if (key === "rate") rate = await json.value();
 *   if (key === "samples") await json.values((sample) => add(sample));
 * });
 * ```
 */
export interface JsonReader {
  /** The type of the next value, which stays unread. */
  peek(): Promise<JsonType>;
  /** Reads a value whole. For small ones. */
  value(): Promise<unknown>;
  /**
   * Reads an object. `visit` may read the member's value; if it does not, that is skipped. For a
   * format whose document may also be an array of objects, `orArray` reads that one.
   */
  members(
    visit: (key: string) => void | Promise<void>,
    orArray?: () => Promise<void>,
  ): Promise<void>;
  /** Reads an array of large values. `visit` may read each; if it does not, that is skipped. */
  items(visit: (index: number) => void | Promise<void>): Promise<void>;
  /** Reads an array of many small values, each whole. Far faster than `items`. */
  values(visit: (value: unknown, index: number) => void): Promise<void>;
  /** Reads a value token by token, for speed or because it is not quite JSON. */
  scan<T>(step: (scanner: JsonScanner) => T): Promise<T>;
  /**
   * Reads an array, with such a step for each item. With `mayBeOpen`, an array of objects needs no
   * closing bracket, as when it is written like a log.
   */
  scanItems(
    read: (scanner: JsonScanner) => void,
    options?: { readonly mayBeOpen?: boolean },
  ): Promise<void>;
  /** Reads an array of numbers in batches. A batch is overwritten once `visit` returns. */
  numbers(visit: (batch: Float64Array) => void): Promise<void>;
}

/**
 * Reads little-endian records. Wait once for the bytes of a record, then read its fields.
 *
 * @example
 * ```ts
 * while (await bytes.has(1)) {
 *   await bytes.need(12, "a record");
 *   add(bytes.f64(), bytes.i32());
 * }
 * ```
 */
export interface BinaryReader {
  /** The offset of the next byte. */
  readonly offset: number;
  /** How many bytes can be read without waiting. A hot loop checks it to spare the `await`. */
  readonly available: number;
  /** Waits for `count` bytes. False if the input ends first. */
  has(count: number): Promise<boolean>;
  /** Waits for `count` bytes. Throws "truncated", naming `what`, if the input ends first. */
  need(count: number, what: string): Promise<void>;
  /** Passes over `count` bytes without holding them. */
  skip(count: number, what: string): Promise<void>;
  u8(): number;
  i32(): number;
  u32(): number;
  f64(): number;
  /** A view that is valid until the next wait. Copy what you keep. */
  bytes(count: number): Uint8Array;
}
