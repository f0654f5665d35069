import { type HeapBuilder, PairIndex, type ShapeId } from "@profpipe/core";
import { type Dump, NO_CATEGORY } from "./dump.js";
import { Field, Type } from "./fields.js";

/** An object without a metatable or class. */
const PLAIN = 0;
/** An object whose metatable is absent from the dump or names no type. */
const UNNAMED = 1;

type NameMetatables = (metatables: readonly number[]) => ReadonlyMap<number, string>;

/** Adds every object of a dump to `builder`, with its type, class and labels. */
export function addObjects(dump: Dump, builder: HeapBuilder, nameAll: NameMetatables): void {
  const classes = new Classes(dump, nameAll);
  const known = new PairIndex();
  const shapes: ShapeId[] = [];
  const types = dump.types;
  const categories = dump.categoryIds;
  const sizes = dump.sizes;

  builder.reserve({ objects: dump.count });
  for (let object = 0, shape = -1; object < dump.count; object++) {
    const type = types[object];
    const category = categories[object];
    const classId = classes.of(object, type);
    const kind = (category << 8) | type;
    // Neighbours come from one page of the allocator, and are mostly alike.
    if (shape < 0 || (known.first(shape) | 0) !== kind || known.second(shape) !== classId) {
      shape = known.intern(kind, classId);
    }
    if (shape === shapes.length) {
      const name = classes.names[classId];
      // As in heapstat, which leaves out the userdata that has no metatable.
      const isListed = type === Type.userdata && classId !== PLAIN;
      const labels = {
        category: category === NO_CATEGORY ? undefined : categoryName(dump, category),
        userdata: isListed ? (name ?? "unknown") : undefined,
      };
      shapes.push(builder.shape({ type: dump.typeNames[type], class: name, labels }));
    }
    builder.object(shapes[shape], sizes[object]);
  }
}

export function categoryName(dump: Dump, id: number): string {
  return dump.categories.get(id)?.name || String(id);
}

/** Numbers the names that metatables and classes give to their objects. */
class Classes {
  readonly names: (string | undefined)[] = [undefined, undefined];
  readonly #dump: Dump;
  readonly #ids = new Map<string, number>();
  /** By metatable or class; {@link PLAIN} until it has been looked at. */
  readonly #idOf: Uint32Array;
  /** The same for the metatables of tables, which go by their variable if they have no `__type`. */
  readonly #ofTables = new Map<number, number>();

  constructor(dump: Dump, nameAll: NameMetatables) {
    this.#dump = dump;
    this.#idOf = new Uint32Array(dump.count);
    const metatables = new Set<number>();
    for (let object = 0, last = -1; object < dump.count; object++) {
      const entry = dump.types[object] === Type.table ? dump.metatableEntry(object) : -1;
      if (entry < 0 || (last >= 0 && dump.entries.low(entry) === dump.entries.low(last))) continue;
      metatables.add(dump.target((last = entry)));
    }
    const untyped = [...metatables].filter(
      (each) => each >= 0 && !dump.stringUnder(each, "__type"),
    );
    const names = nameAll(untyped);
    for (const each of untyped) this.#ofTables.set(each, this.#intern(names.get(each)));
  }

  of(object: number, type: number): number {
    const dump = this.#dump;
    const field = namingField(type);
    if (field === undefined) return PLAIN;
    const entry =
      field === Field.metatable ? dump.metatableEntry(object) : dump.entryOf(object, field);
    if (entry < 0) return PLAIN;
    const namer = dump.target(entry);
    if (namer < 0) return UNNAMED;
    const id = (this.#idOf[namer] ||= this.#intern(
      field === Field.metatable
        ? dump.stringUnder(namer, "__type")
        : dump.text(dump.entryOf(namer, Field.name)),
    ));
    // A class that inherits from another is no instance of it.
    const isInstance = id === UNNAMED && type === Type.table && !this.#ofTables.has(object);
    return isInstance ? (this.#ofTables.get(namer) ?? id) : id;
  }

  #intern(name: string | undefined): number {
    if (!name) return UNNAMED;
    let id = this.#ids.get(name);
    if (id === undefined) this.#ids.set(name, (id = this.names.push(name) - 1));
    return id;
  }
}

function namingField(type: number): Field | undefined {
  if (type === Type.table || type === Type.userdata) return Field.metatable;
  if (type === Type.object) return Field.class;
  return type === Type.classinstance ? Field.classobj : undefined;
}
