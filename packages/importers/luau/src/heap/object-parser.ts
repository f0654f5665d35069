import type { JsonScanner } from "@profpipe/core";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  LETTER_N,
  OPEN_ARRAY,
  OPEN_OBJECT,
  Phrase,
  QUOTE,
  Vocabulary,
} from "@profpipe/core/internal";
import { AddressReader } from "./address-reader.js";
import { NULL } from "./addresses.js";
import { type Dump, MAX_CATEGORY, NO_CATEGORY } from "./dump.js";
import { Field, isList, Type } from "./fields.js";
import type { NameReader } from "./raw-names.js";

/** What the next step reads. */
const Next = { address: 0, field: 1, item: 2, afterValue: 3, afterObject: 4, nothing: 5 } as const;

const BEFORE_TYPE = new Phrase(':{"type":');
const BEFORE_CATEGORY = new Phrase(',"cat":');
const BEFORE_SIZE = new Phrase(',"size":');
const LETTER_I = 0x69;
const MISSING = -1;
const MAX_TYPES = 256;

/**
 * Reads the members of `objects` into a {@link Dump}. A step reads one field or one item of a
 * list, and changes nothing until it has all of its bytes, so a table may be larger than any buffer.
 */
export class ObjectParser {
  /** The first field met that this parser does not know. */
  unknownField: string | undefined;
  readonly #scanner: JsonScanner;
  readonly #names: NameReader;
  readonly #address: AddressReader;
  readonly #dump: Dump;
  readonly #fields = new Vocabulary(Field);
  readonly #types = new Vocabulary(Type);
  #next: number = Next.address;

  // The object in hand.
  #high = 0;
  #low = 0;
  #spelling = 0;
  #type = MISSING;
  #category = NO_CATEGORY;
  #size = MISSING;
  #field = 0;
  #isSorted = true;
  #listStart = 0;

  constructor(scanner: JsonScanner, names: NameReader, dump: Dump) {
    this.#scanner = scanner;
    this.#names = names;
    this.#address = new AddressReader(scanner);
    this.#dump = dump;
  }

  /** Reads up to the closing brace of `objects`. It goes on where it ran out of bytes. */
  run(): void {
    const scanner = this.#scanner;
    while (this.#next !== Next.nothing) {
      if (this.#next === Next.field) this.#next = this.#readField();
      else if (this.#next === Next.item) this.#next = this.#readItems();
      else if (this.#next === Next.address) this.#next = this.#beginObject();
      else if (this.#next === Next.afterValue) this.#next = this.#afterValue();
      else this.#next = scanner.more(CLOSE_OBJECT) ? Next.address : Next.nothing;
      scanner.mark();
    }
  }

  #beginObject(): number {
    const scanner = this.#scanner;
    const address = this.#address;
    address.read(false);
    this.#high = address.high;
    this.#low = address.low;
    this.#spelling = address.spelling;
    this.#category = NO_CATEGORY;
    this.#type = this.#size = MISSING;
    this.#field = 0;
    this.#isSorted = true;
    if (scanner.takePhrase(BEFORE_TYPE)) return this.#readHead();
    scanner.expect(COLON, '":"');
    if (scanner.peek() !== COMMA) return scanner.open(OPEN_OBJECT) ? Next.field : this.#endObject();
    // For a vector of doubles, Luau writes the address and no value at all.
    this.#type = Type.vector;
    this.#size = 0;
    return this.#endObject();
  }

  /** Luau begins every object alike, and this spares looking up those keys. */
  #readHead(): number {
    const scanner = this.#scanner;
    this.#type = this.#readType();
    if (scanner.takePhrase(BEFORE_CATEGORY)) this.#category = this.#readCategory();
    if (scanner.takePhrase(BEFORE_SIZE)) this.#size = this.#readSize();
    return this.#afterValue();
  }

  #endObject(): number {
    const dump = this.#dump;
    // Luau ends the list with a made-up object "0", to spare itself a trailing comma.
    const isFiller = this.#spelling === 1 && this.#low === 0;
    if (isFiller && dump.entries.length === dump.first[dump.count]) return Next.afterObject;
    if (this.#type === MISSING) this.#scanner.fail('an object has no "type"');
    if (this.#size === MISSING) this.#scanner.fail('an object has no "size"');
    if (!this.#isSorted) dump.entries.sortFrom(dump.first[dump.count]);
    dump.add(this.#high, this.#low, this.#spelling, this.#type, this.#category, this.#size);
    return Next.afterObject;
  }

  #afterValue(): number {
    return this.#scanner.more(CLOSE_OBJECT) ? Next.field : this.#endObject();
  }

  #readField(): number {
    const scanner = this.#scanner;
    const field = scanner.key(this.#fields);
    switch (field) {
      case Field.type:
        this.#type = this.#readType();
        break;
      case Field.cat:
        this.#category = this.#readCategory();
        break;
      case Field.size:
        this.#size = this.#readSize();
        break;
      case Field.tag:
        wholeNumber(scanner);
        break;
      case Field.open:
        scanner.skipValue();
        break;
      case -1:
        this.unknownField ??= scanner.text();
        scanner.skipValue();
        break;
      default:
        return this.#readEntries(field);
    }
    return this.#afterValue();
  }

  #readType(): number {
    const known = this.#scanner.word(this.#types);
    if (known >= 0) return known;
    const { typeNames } = this.#dump;
    const name = this.#scanner.text();
    if (!typeNames.includes(name) && typeNames.push(name) > MAX_TYPES) {
      this.#scanner.fail(`there are more than ${MAX_TYPES} types of object`);
    }
    return typeNames.indexOf(name);
  }

  #readCategory(): number {
    const category = wholeNumber(this.#scanner);
    if (category < 0 || category > MAX_CATEGORY) this.#scanner.fail('"cat" is not in 0 to 255');
    return category;
  }

  // Printed as a signed 32-bit number, so a table of 2 GiB comes out negative.
  #readSize(): number {
    const size = wholeNumber(this.#scanner);
    if (size < -(2 ** 31) || size >= 2 ** 32) this.#scanner.fail('"size" does not fit in 32 bits');
    return size >>> 0;
  }

  #readEntries(field: number): number {
    const scanner = this.#scanner;
    if (field < this.#field) this.#isSorted = false;
    this.#field = field;
    if (isList(field)) {
      this.#listStart = this.#dump.entries.length;
      return scanner.open(OPEN_ARRAY) ? Next.item : Next.afterValue;
    }
    if (field === Field.data || field === Field.source) {
      scanner.string();
      this.#addText();
    } else if (field === Field.name) {
      this.#names.read(CLOSE_OBJECT);
      this.#addText();
    } else if (field === Field.line) {
      this.#dump.entries.push(field, 0, wholeNumber(scanner));
    } else {
      this.#address.read(true);
      this.#dump.entries.push(field, this.#address.high, this.#address.low);
    }
    return Next.afterValue;
  }

  #readItems(): number {
    if (this.#field === Field.stacknames) return this.#readStackName();
    const scanner = this.#scanner;
    const { entries } = this.#dump;
    const address = this.#address;
    const field = this.#field;
    for (let more = true; more; scanner.mark()) {
      if (field === Field.staticmembers && this.#listHasEnded()) return Next.field;
      address.read(true);
      more = scanner.more(CLOSE_ARRAY);
      entries.push(field, address.high, address.low);
    }
    if (field === Field.pairs && (entries.length - this.#listStart) % 2 !== 0) {
      scanner.fail('"pairs" has a key without a value');
    }
    return Next.afterValue;
  }

  // Release 0.735 does not close `staticmembers`: `"instancemetatable":` follows the last item.
  #listHasEnded(): boolean {
    const scanner = this.#scanner;
    if (scanner.peek() === COMMA) scanner.at++;
    return scanner.peek() === QUOTE && scanner.bytes[scanner.at + 1] === LETTER_I;
  }

  #readStackName(): number {
    const scanner = this.#scanner;
    const isNull = scanner.peek() === LETTER_N;
    if (isNull) scanner.literal("null");
    else if (scanner.peek() === QUOTE) this.#names.read(CLOSE_ARRAY);
    else scanner.unexpected("a name or null");
    const more = scanner.more(CLOSE_ARRAY);
    if (isNull) this.#dump.entries.push(this.#field, NULL, NULL);
    else this.#addText();
    return more ? Next.item : Next.afterValue;
  }

  #addText(): void {
    const { textBytes, textStart, textEnd } = this.#scanner;
    this.#dump.addText(this.#field, textBytes, textStart, textEnd);
  }
}

/** Some JSON tools write 16 as 16.0. */
export function wholeNumber(scanner: JsonScanner): number {
  const start = scanner.at;
  const value = scanner.number();
  return Number.isSafeInteger(value) ? value : scanner.fail("expected a whole number", start);
}
