import type { Input, Output } from "@profpipe/core";
import { ByteWindow, JsonSurroundings } from "@profpipe/core/internal";
import { AddressReader } from "./address-reader.js";
import { Starved } from "./byte-buffer.js";
import type { Category, Dump, Root } from "./dump.js";
import { parseExtras } from "./extras.js";
import { ObjectParser } from "./object-parser.js";
import { NameReader } from "./raw-names.js";
import { CLOSE_OBJECT, COLON, OPEN_OBJECT, Scanner } from "./scanner.js";

const SECTIONS = ["objects", "roots", "stats", "profpipe"];

/** Fills `dump`. If the input is cut short, `dump` has the objects that were complete. */
export async function parseDump(input: Input, out: Output, dump: Dump): Promise<void> {
  const chunks = input.chunks()[Symbol.asyncIterator]() as AsyncIterator<Uint8Array, undefined>;
  const window = new ByteWindow(async () => (await chunks.next()).value, input);
  const warn: Output["warn"] = (...warning) => out.warn(...warning);
  const surroundings = new JsonSurroundings(window, input, warn, SECTIONS);
  await surroundings.expectObject('a heap dump, which begins with {"objects":');

  const scanner = new Scanner(input);
  const parser = new DumpParser(scanner, dump);
  for (;;) {
    scanner.load(window);
    const expected = parser.run();
    window.start += scanner.mark;
    if (expected === undefined) break;
    const leftOver = window.end - window.start;
    const position = { offset: scanner.offset };
    input.checkLimit("tokenBytes", leftOver, position);
    if (!(await window.extend())) {
      input.truncated(`the heap dump ends early, where ${expected} was expected`, { position });
    }
    // Waiting for twice the bytes keeps a very long string from being scanned again and again.
    await window.fill(Math.min(leftOver * 2, input.limits.tokenBytes));
  }
  await surroundings.finish();
  parser.finish(out);
}

/** Reads the outline of a dump, in steps like {@link ObjectParser}. */
class DumpParser {
  readonly #scanner: Scanner;
  readonly #dump: Dump;
  readonly #names: NameReader;
  readonly #objects: ObjectParser;
  #next: "start" | "section" | "objects" | "afterSection" | "end" = "start";
  #hasObjects = false;

  constructor(scanner: Scanner, dump: Dump) {
    this.#scanner = scanner;
    this.#dump = dump;
    this.#names = new NameReader(scanner);
    this.#objects = new ObjectParser(scanner, this.#names, dump);
  }

  /** Reads as far as the bytes go, and says what it would read next, unless the dump has ended. */
  run(): string | undefined {
    try {
      while (this.#next !== "end") {
        this.#step();
        this.#scanner.mark = this.#scanner.at;
      }
      return undefined;
    } catch (error) {
      if (error instanceof Starved) return error.expected;
      throw error;
    }
  }

  finish(out: Output): void {
    if (!this.#hasObjects) this.#scanner.fail('the heap dump has no "objects"');
    const { unknownField } = this.#objects;
    if (unknownField !== undefined) {
      const field = JSON.stringify(unknownField.slice(0, 40));
      out.warn("unknown-field", `objects have a field ${field}; references in it are not followed`);
    }
  }

  #step(): void {
    const scanner = this.#scanner;
    switch (this.#next) {
      case "start":
        this.#next = scanner.open(OPEN_OBJECT) ? "section" : "end";
        break;
      case "section":
        this.#readSection();
        break;
      case "objects":
        this.#objects.run();
        this.#next = "afterSection";
        break;
      case "afterSection":
        this.#next = scanner.more(CLOSE_OBJECT) ? "section" : "end";
    }
  }

  #readSection(): void {
    const scanner = this.#scanner;
    scanner.string();
    const key = scanner.text();
    scanner.expect(COLON, '":"');
    if (key === "objects") return this.#beginObjects();
    if (key === "roots") this.#dump.roots = this.#readRoots();
    else if (key === "stats") this.#readStats();
    else if (key === "profpipe") this.#readExtras();
    else scanner.skipValue();
    this.#next = "afterSection";
  }

  #readExtras(): void {
    const scanner = this.#scanner;
    const start = scanner.at;
    scanner.skipValue();
    this.#dump.extras = parseExtras(scanner.decode(start, scanner.at), (reason) =>
      scanner.fail(reason),
    );
  }

  #beginObjects(): void {
    const scanner = this.#scanner;
    if (this.#hasObjects) scanner.fail('the heap dump has "objects" twice');
    this.#next = scanner.open(OPEN_OBJECT) ? "objects" : "afterSection";
    this.#hasObjects = true;
    this.#names.isOriginal = /^"objects":\{\r?\n/.test(scanner.decode(scanner.mark, scanner.at));
  }

  #readRoots(): Root[] {
    const scanner = this.#scanner;
    const address = new AddressReader(scanner);
    const roots: Root[] = [];
    scanner.members((name) => {
      address.read(true);
      roots.push({ name, high: address.high, low: address.low });
    });
    return roots;
  }

  #readStats(): void {
    const scanner = this.#scanner;
    scanner.members((key) => {
      if (key === "size") this.#dump.allocatorBytes = scanner.integer();
      else if (key === "categories") scanner.members((id) => this.#readCategory(id));
      else scanner.skipValue();
    });
  }

  #readCategory(id: string): void {
    const scanner = this.#scanner;
    const category: Category = {};
    scanner.members((key) => {
      if (key === "size") category.size = scanner.integer();
      else if (key !== "name") scanner.skipValue();
      else {
        this.#names.read(CLOSE_OBJECT);
        category.name = scanner.text();
      }
    });
    // The last one, "none", is only there to spare a trailing comma.
    if (/^\d{1,3}$/.test(id)) this.#dump.categories.set(Number(id), category);
  }
}
