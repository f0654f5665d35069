import { createHeapBuilder, EdgeKind, type Heap } from "@profpipe/core";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { chain, eventsOf, sketch, times, word } from "../../test/heaps.js";
import { why } from "../index.js";

class Item {}

async function pathsToItems(heap: Heap) {
  const { rows } = await lastValueFrom(eventsOf(heap).pipe(why({ class: "Item" })));
  return Object.fromEntries(rows.map(({ path, count }) => [path, count]));
}

const { field, element, key, variable, internal, globals } = EdgeKind;
type Hop = [kind: EdgeKind, name: string, title?: string];

test.each<[string, string, Hop[]]>([
  [
    "Game.list[*]",
    "",
    [
      [globals, "_G"],
      [field, "Game"],
      [field, "list"],
      [element, "7"],
    ],
  ],
  [
    "_G[*]",
    "",
    [
      [globals, "_G"],
      [key, ""],
    ],
  ],
  [
    "map[*]",
    "map",
    [
      [internal, "table"],
      [element, "3"],
    ],
  ],
  [
    "a.(metatable).__index",
    "a",
    [
      [internal, "metatable"],
      [field, "__index"],
    ],
  ],
  [
    'a["x y"].größe',
    "a",
    [
      [field, "x y"],
      [field, "größe"],
    ],
  ],
  [
    "Shop.orders",
    "a",
    [
      [globals, "", "Shop"],
      [internal, "bindings"],
      [variable, "orders"],
    ],
  ],
  ["a.__proto__", "a", [[field, "__proto__"]]],
  [
    "cache",
    "",
    [
      [internal, "stack"],
      [internal, "context"],
      [variable, "cache"],
    ],
  ],
  ["{Node}.cache", "", [[field, "cache"]]],
  [
    "a.callback{onTick (game.lua:12)}.player",
    "a",
    [
      [field, "callback", "onTick (game.lua:12)"],
      [internal, "context"],
      [variable, "player"],
    ],
  ],
  [
    "a.tick{game.lua:3}.self",
    "a",
    [
      [field, "tick", "tick (game.lua:3)"],
      [variable, "self"],
    ],
  ],
  [`a["${"x".repeat(100)}…"]`, "a", [[field, "x".repeat(5000)]]],
])("spells %s", async (expected, root, hops) => {
  const builder = createHeapBuilder();
  builder.root(builder.object(builder.shape({ type: "Node" }), 1), root);
  hops.forEach(([kind, name], at) => {
    const shape = builder.shape({ type: at === hops.length - 1 ? "Item" : "Node" });
    builder.edge(at, builder.object(shape, 1), kind, name);
  });
  const heap = builder.build({ declaresFields: true, name: (object) => hops[object - 1]?.[2] });
  expect(await pathsToItems(heap)).toEqual({ [expected]: 1 });
});

const keyed = (count: number, name: (index: number) => string) =>
  Object.fromEntries(times(count, (index) => [name(index), new Item()]));
const tree = (depth: number): object => ({
  item: new Item(),
  children: depth === 0 ? [] : [tree(depth - 1), tree(depth - 1)],
});

test.each<[string, object, Record<string, number>]>([
  ["a list", times(5, () => new Item()), { "a[*]": 5 }],
  ["a grid", times(3, () => times(3, () => new Item())), { "a[*][*]": 9 }],
  ["a chain", chain(50, () => ({ item: new Item() })), { "a.item": 1, "a.next….item": 49 }],
  ["a tree", tree(6), { "a.item": 1, "a.children[*]….item": 126 }],
  ["numbered keys", keyed(3, (index) => `user_${index}`), { "a[*]": 3 }],
  ["many words as keys", keyed(12, word), { "a[*]": 12 }],
  ["words among private keys", keyed(12, (n) => (n < 2 ? word(n) : `${n}@a.org`)), { "a[*]": 12 }],
  ["short numbered keys among private ones", keyed(4, (n) => `item${n + 8}`), { "a[*]": 4 }],
  ["keys spread over many maps", times(20, (n) => keyed(1, () => word(n))), { "a[*][*]": 20 }],
  ["a few fields", keyed(2, word), { "a.ka": 1, "a.kb": 1 }],
  [
    "a name that comes twice without a loop",
    { data: { list: times(2, () => ({ data: { item: new Item() } })) } },
    { "a.data.list[*].data.item": 2 },
  ],
])("groups the paths in %s", async (_, a, expected) => {
  expect(await pathsToItems(sketch({ a }))).toEqual(expected);
});

test("fields that recur in record after record keep their names, however many", async () => {
  const paths = await pathsToItems(sketch({ a: times(3, () => keyed(20, word)) }));
  expect(paths).toEqual(Object.fromEntries(times(20, (index) => [`a[*].${word(index)}`, 3])));
});

test("a field that far outweighs its like keeps its name", async () => {
  const lists = Object.fromEntries(times(20, (index) => [word(index), [new Item()]]));
  const a = { ...lists, tick: times(100, () => new Item()) };
  expect(await pathsToItems(sketch({ a }))).toEqual({ "a.tick[*]": 100, "a[*][*]": 20 });
});

test("the runtime's lists give a path only to what the program has no name for", async () => {
  const builder = createHeapBuilder();
  const object = (type: string, internal = false) =>
    builder.object(builder.shape({ type, internal }), 1);
  const [handles, scope, set] = [object("List", true), object("Scope"), object("Set")];
  const [used, unused] = [object("Item"), object("Item")];
  builder.root(handles, "");
  for (const listed of [used, set, scope]) builder.edge(handles, listed, internal);
  builder.edge(handles, unused, internal, "handle");
  builder.edge(scope, set, variable, "seen");
  builder.edge(set, used, element);
  builder.edge(set, unused, element, "", true);
  expect(await pathsToItems(builder.build())).toEqual({ "seen[*]": 1, "(handle)": 1 });
});
