import { EdgeKind, type HeapBuilder } from "@profpipe/core";
import { cached } from "@profpipe/core/internal";
import { NULL } from "./addresses.js";
import type { Dump } from "./dump.js";
import { Field, isReference, Type } from "./fields.js";
import type { UpvalueNames } from "./upvalues.js";

const WEAK_KEYS = 1;
const WEAK_VALUES = 2;
const MODE_KNOWN = 4;

// The name of a field edge is its key, as an object. Any other is named by a `Field`, by one of
// these, or by FIRST_TEXT plus the entry with its text.
const NO_NAME = 32;
const GLOBALS = 33;
/** Plus the upvalue's position, from 1, where its type does not tell it from the others. */
const UPVALUE = 34;
const MOST_UPVALUES = 255;
const FIRST_TEXT = UPVALUE + MOST_UPVALUES + 1;

const FIELD_NAMES = Object.keys(Field);

/** The names of the edges that {@link EdgeWriter} adds. */
export class EdgeNames {
  readonly #dump: Dump;
  readonly #variables: string[] = [];
  readonly #keys = new Map<string, number>();

  constructor(dump: Dump) {
    this.#dump = dump;
  }

  /** These come after the keys of all entries. */
  keyOf(variable: string): number {
    const first = FIRST_TEXT + this.#dump.entries.length;
    return cached(this.#keys, variable, () => first + this.#variables.push(variable) - 1);
  }

  spell(kind: EdgeKind, key: number): string {
    const dump = this.#dump;
    if (kind === EdgeKind.field) return dump.text(dump.contentsOf(key)) ?? "";
    const entry = key - FIRST_TEXT;
    if (entry >= dump.entries.length) return this.#variables[entry - dump.entries.length];
    if (entry >= 0) return dump.text(entry) ?? "";
    if (key === GLOBALS) return "_G";
    if (key >= UPVALUE) return key === UPVALUE ? "upvalue" : `upvalue#${key - UPVALUE}`;
    return key === NO_NAME ? "" : FIELD_NAMES[key];
  }
}

/** Resolves the references of a dump into named edges, and marks those that `__mode` makes weak. */
export class EdgeWriter {
  /** How many references lead to an address that the dump does not list. */
  dangling = 0;
  readonly #dump: Dump;
  readonly #builder: HeapBuilder;
  readonly #mainThread: number;
  readonly #upvalues: UpvalueNames;
  readonly #names: EdgeNames;
  /** By metatable. */
  readonly #modes: Uint8Array;

  constructor(
    dump: Dump,
    builder: HeapBuilder,
    mainThread: number,
    upvalues: UpvalueNames,
    names: EdgeNames,
  ) {
    this.#upvalues = upvalues;
    this.#names = names;
    this.#mainThread = mainThread;
    this.#dump = dump;
    this.#builder = builder;
    this.#modes = new Uint8Array(dump.count);
  }

  addAll(): void {
    const { entries, count } = this.#dump;
    const first = this.#dump.first;
    this.#builder.reserve({ edges: first[count] });
    for (let object = 0; object < count; object++) {
      for (let start = first[object], end = start; start < first[object + 1]; start = end) {
        const field = entries.field(start);
        while (end < first[object + 1] && entries.field(end) === field) end++;
        if (field === Field.pairs) this.#addPairs(object, start, end);
        else if (field === Field.stack) this.#addStack(object, start, end);
        else if (field === Field.upvalues) this.#addUpvalues(object, start, end);
        else if (isReference(field)) this.#addField(object, field, start, end);
      }
    }
  }

  #addPairs(table: number, start: number, end: number): void {
    const mode = this.#modeOf(table);
    for (let entry = start; entry < end; entry += 2) {
      const key = this.#resolve(entry);
      const value = this.#resolve(entry + 1);
      const isNamed = key >= 0 && this.#dump.types[key] === Type.string;
      const weak = (mode & WEAK_VALUES) !== 0;
      // The value goes first: where it is its own key too, the path that names it should win.
      if (isNamed) this.#add(table, value, EdgeKind.field, key, weak);
      else this.#add(table, value, EdgeKind.element, NO_NAME, weak);
      this.#add(table, key, EdgeKind.key, NO_NAME, (mode & WEAK_KEYS) !== 0);
    }
  }

  #addStack(thread: number, start: number, end: number): void {
    const dump = this.#dump;
    // The names are the entries that follow. Releases before 0.541 have none.
    const namesEnd = dump.lowerBound(thread, Field.stacknames + 1);
    for (let entry = start, name = end; entry < end; entry++, name++) {
      const target = this.#resolve(entry);
      const isLocal = name < namesEnd && dump.text(name)?.startsWith("frame:") === false;
      if (isLocal) this.#add(thread, target, EdgeKind.variable, FIRST_TEXT + name, false);
      else this.#add(thread, target, EdgeKind.internal, Field.stack, false);
    }
  }

  /** Under one name, a table that grows would be hidden by one that shrinks. */
  #addUpvalues(closure: number, start: number, end: number): void {
    const types = this.#dump.types;
    const targets: number[] = [];
    for (let entry = start; entry < end; entry++) targets.push(this.#resolve(entry));
    const known = this.#upvalues.of(closure);
    targets.forEach((target, at) => {
      const name = known.at(at)?.name;
      if (name) {
        const kind = this.#upvalues.isSole(name) ? EdgeKind.soleVariable : EdgeKind.variable;
        return this.#add(closure, target, kind, this.#names.keyOf(name), false);
      }
      const isAlike = (other: number, i: number): boolean =>
        i !== at && types[other] === types[target];
      const position = at < MOST_UPVALUES && targets.some(isAlike) ? at + 1 : 0;
      this.#add(closure, target, EdgeKind.variable, UPVALUE + position, false);
    });
  }

  #addField(holder: number, field: number, start: number, end: number): void {
    let kind: EdgeKind = EdgeKind.internal;
    let name = field;
    if (field === Field.array || field === Field.members) {
      // Numbers and booleans are left out of lists, so a position would not be the Lua index.
      kind = EdgeKind.element;
      name = NO_NAME;
    } else if (field === Field.object) {
      name = NO_NAME;
    } else if (field === Field.env && this.#dump.types[holder] === Type.thread) {
      // A sandboxed script has globals of its own, which a path has to tell from the shared ones.
      kind = holder === this.#mainThread ? EdgeKind.globals : EdgeKind.variable;
      name = GLOBALS;
    }
    const weak = field === Field.array && (this.#modeOf(holder) & WEAK_VALUES) !== 0;
    for (let entry = start; entry < end; entry++) {
      this.#add(holder, this.#resolve(entry), kind, name, weak);
    }
  }

  #add(holder: number, target: number, kind: EdgeKind, name: number, weak: boolean): void {
    if (target < 0) return;
    // The collector treats strings as values: it never removes one from a weak table.
    const isWeak = weak && this.#dump.types[target] !== Type.string;
    this.#builder.edge(holder, target, kind, name, isWeak);
  }

  #resolve(entry: number): number {
    const { entries, addresses } = this.#dump;
    const high = entries.high(entry);
    const low = entries.low(entry);
    if (high === NULL && low === NULL) return -1;
    const target = addresses.find(high, low);
    if (target < 0) this.dangling++;
    return target;
  }

  #modeOf(table: number): number {
    const dump = this.#dump;
    const metatable = dump.target(dump.metatableEntry(table));
    if (metatable < 0) return 0;
    if (this.#modes[metatable] === 0) {
      const mode = dump.stringUnder(metatable, "__mode") ?? "";
      this.#modes[metatable] =
        MODE_KNOWN | (mode.includes("k") ? WEAK_KEYS : 0) | (mode.includes("v") ? WEAK_VALUES : 0);
    }
    return this.#modes[metatable];
  }
}
