import type { Input, Output } from "@profpipe/core";
import { AddressReader } from "./address-reader.js";
import { Starved } from "./byte-buffer.js";
import type { Category, Dump, Root } from "./dump.js";
import { ObjectParser } from "./object-parser.js";
import { NameReader } from "./raw-names.js";
import { CLOSE_OBJECT, COLON, isBlank, LF, OPEN_OBJECT, Scanner } from "./scanner.js";

/** Fills `dump`. If the input is cut short, `dump` has the objects that were complete. */
export async function parseDump(input: Input, out: Output, dump: Dump): Promise<void> {
  const scanner = new Scanner(input);
  const parser = new DumpParser(scanner, dump);
  let leftOver = 0;
  for await (const chunk of input.chunks()) {
    scanner.append(chunk);
    // Waiting for twice the bytes keeps a very long string from being scanned again and again.
    if (scanner.unread < Math.min(leftOver * 2, input.limits.tokenBytes)) continue;
    parser.run();
    leftOver = scanner.unread;
    input.checkLimit("tokenBytes", leftOver, { offset: scanner.offset });
  }
  parser.finish(out);
}

/** Reads the outline of a dump, with any console lines around it, in steps like {@link ObjectParser}. */
class DumpParser {
  readonly #scanner: Scanner;
  readonly #dump: Dump;
  readonly #names: NameReader;
  readonly #objects: ObjectParser;
  #next: "above" | "section" | "objects" | "afterSection" | "endOfLine" | "below" = "above";
  #skippedLines = 0;
  #hasObjects = false;

  constructor(scanner: Scanner, dump: Dump) {
    this.#scanner = scanner;
    this.#dump = dump;
    this.#names = new NameReader(scanner);
    this.#objects = new ObjectParser(scanner, this.#names, dump);
  }

  /** Reads as far as the bytes go, and says what it would read next. */
  run(): string {
    try {
      for (;;) {
        this.#step();
        this.#scanner.mark = this.#scanner.at;
      }
    } catch (error) {
      if (error instanceof Starved) return error.expected;
      throw error;
    }
  }

  finish(out: Output): void {
    const scanner = this.#scanner;
    scanner.at = scanner.mark;
    const expected = this.run();
    const position = { offset: scanner.offset };
    const hasTextLeft = scanner.decode(scanner.mark, scanner.end).trim() !== "";
    if (this.#next === "above" && this.#skippedLines > 0 && !hasTextLeft) {
      scanner.input.fail('expected a heap dump, which begins with {"objects":', { position });
    }
    if (this.#next !== "below" && this.#next !== "endOfLine") {
      scanner.input.truncated(`the heap dump ends early, where ${expected} was expected`, {
        position,
      });
    }
    if (!this.#hasObjects) scanner.fail('the heap dump has no "objects"');
    const skipped = this.#skippedLines + Number(hasTextLeft);
    if (skipped > 0) out.warn("skipped-text", `skipped ${skipped} line(s) of text around the dump`);
    const { unknownField } = this.#objects;
    if (unknownField !== undefined) {
      const field = JSON.stringify(unknownField.slice(0, 40));
      out.warn("unknown-field", `objects have a field ${field}; references in it are not followed`);
    }
  }

  #step(): void {
    const scanner = this.#scanner;
    switch (this.#next) {
      case "above":
        if (this.#atDump()) this.#next = scanner.open(OPEN_OBJECT) ? "section" : "endOfLine";
        else this.#skipLine();
        break;
      case "section":
        this.#readSection();
        break;
      case "objects":
        this.#objects.run();
        this.#next = "afterSection";
        break;
      case "afterSection":
        this.#next = scanner.more(CLOSE_OBJECT) ? "section" : "endOfLine";
        break;
      case "endOfLine":
        if (scanner.at === scanner.end) scanner.unexpected("nothing");
        if (!isBlank(scanner.bytes[scanner.at])) this.#refuseMore();
        if (scanner.bytes[scanner.at++] === LF) this.#next = "below";
        break;
      case "below":
        if (this.#atDump() || '}],"'.includes(String.fromCharCode(scanner.peek()))) {
          this.#refuseMore();
        }
        this.#skipLine();
    }
  }

  /** Tells a dump from a console line, even from one that is JSON itself. */
  #atDump(): boolean {
    const scanner = this.#scanner;
    if (scanner.peek() !== OPEN_OBJECT) return false;
    const brace = scanner.at++;
    scanner.peek();
    const key = scanner.decode(scanner.at, Math.min(scanner.at + 9, scanner.end));
    const sections = ['"objects"', '"roots"', '"stats"'];
    scanner.at = brace;
    if (sections.some((section) => key.startsWith(section))) return true;
    if (sections.some((section) => section.startsWith(key))) {
      scanner.unexpected('"objects"', scanner.end);
    }
    return false;
  }

  #skipLine(): void {
    const scanner = this.#scanner;
    const length = scanner.bytes.subarray(scanner.at, scanner.end).indexOf(LF);
    if (length < 0) scanner.unexpected('{"objects":', scanner.end);
    scanner.at += length;
    this.#skippedLines++;
  }

  #refuseMore(): never {
    return this.#scanner.fail(
      "there is more data after the end of the heap dump",
      "If several dumps were written to one file, split it.",
    );
  }

  #readSection(): void {
    const scanner = this.#scanner;
    scanner.string();
    const key = scanner.text();
    scanner.expect(COLON, '":"');
    if (key === "objects") return this.#beginObjects();
    if (key === "roots") this.#dump.roots = this.#readRoots();
    else if (key === "stats") this.#readStats();
    else scanner.skipValue();
    this.#next = "afterSection";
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
