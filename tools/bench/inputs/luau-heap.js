import { createRandom } from "../../random.js";

const NAMES = ["name", "position", "health", "parts", "update", "owner", "__type", "Part"];
const CATEGORIES = ["main", "players", "terrain", "ai"];
const [MAIN_THREAD, REGISTRY, GLOBALS, PART_METATABLE, PROTO, FIRST_NAME] = [0, 1, 2, 3, 4, 5];
const FIRST_ENTITY = FIRST_NAME + NAMES.length;
/** An entity is a table, its name, a list of parts, a part and a closure. */
const ENTITY_OBJECTS = 5;
const ENTITIES_PER_ZONE = 1000;

/** A Luau heap dump of about `count` objects, at the 128 bytes each of a real one, in pieces of text. */
export function* luauHeap(count) {
  const random = createRandom(1);
  const entities = Math.ceil(count / ENTITY_OBJECTS);
  const zones = Math.ceil(entities / ENTITIES_PER_ZONE);
  const entityAt = (i) => FIRST_ENTITY + i * ENTITY_OBJECTS;
  const zoneAt = (i) => entityAt(entities) + i;
  const address = (index) => `"0x55a0${(0x1000_0000 + index * 48).toString(16)}"`;
  const list = (indices) =>
    `[${indices.map((index) => (index === null ? "null" : address(index)))}]`;
  const name = (text) => FIRST_NAME + NAMES.indexOf(text);
  const range = (from, to, at) => Array.from({ length: to - from }, (_, i) => at(from + i));
  const sizes = CATEGORIES.map(() => 0);
  function object(index, type, cat, size, fields) {
    sizes[cat] += size;
    return `${address(index)}:{"type":"${type}","cat":${cat},"size":${size}${fields}},\n`;
  }

  yield '{"objects":{\n';
  const stack = `,"stack":${list([GLOBALS])},"stacknames":[null]`;
  yield object(MAIN_THREAD, "thread", 0, 1232, `,"env":${address(GLOBALS)}${stack}`);
  yield object(REGISTRY, "table", 0, 112, "");
  yield object(GLOBALS, "table", 0, 48 + zones * 16, `,"array":${list(range(0, zones, zoneAt))}`);
  yield object(PART_METATABLE, "table", 0, 80, `,"pairs":${list([name("__type"), name("Part")])}`);
  yield object(PROTO, "proto", 0, 344, ',"source":"@world.luau","line":12');
  for (const text of NAMES) yield object(name(text), "string", 0, 32, `,"data":"${text}"`);

  for (let i = 0; i < entities; i++) {
    const [entity, label, parts, part, update] = range(0, ENTITY_OBJECTS, (k) => entityAt(i) + k);
    const cat = 1 + random.below(3);
    const pairs = [
      name("name"),
      label,
      name("parts"),
      parts,
      name("update"),
      update,
      name("health"),
      null,
    ];
    if (random.next() < 0.5) pairs.push(name("owner"), entityAt(random.below(entities)));
    const closure = `,"env":${address(GLOBALS)},"name":"update","proto":${address(PROTO)}`;
    yield object(entity, "table", cat, 304, `,"pairs":${list(pairs)}`);
    yield object(label, "string", cat, 32 + random.below(16), `,"data":"entity ${i}"`);
    yield object(parts, "table", cat, 64, `,"array":${list([part])}`);
    yield object(part, "userdata", cat, 80, `,"tag":1,"metatable":${address(PART_METATABLE)}`);
    yield object(update, "function", cat, 48, `${closure},"upvalues":${list([entity])}`);
  }
  for (let i = 0; i < zones; i++) {
    const members = range(
      i * ENTITIES_PER_ZONE,
      Math.min(entities, (i + 1) * ENTITIES_PER_ZONE),
      entityAt,
    );
    yield object(zoneAt(i), "table", 0, 48 + members.length * 16, `,"array":${list(members)}`);
  }

  yield '"0":{"type":"userdata","cat":0,"size":0}\n},"roots":{\n';
  yield `"mainthread":${address(MAIN_THREAD)},"registry":${address(REGISTRY)}},"stats":{\n`;
  yield `"size":${sizes.reduce((sum, size) => sum + size) | 0},\n"categories":{\n`;
  for (const [id, text] of CATEGORIES.entries())
    yield `"${id}":{"name":"${text}", "size":${sizes[id] | 0}},\n`;
  yield '"none":{}\n}\n}}\n';
}
