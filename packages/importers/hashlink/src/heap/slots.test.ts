import { expect, test } from "vitest";
import { Layouts } from "./layouts.js";
import { slotOf } from "./slots.js";
import { Kind } from "./types.js";

const members = [
  { name: "address", type: 0 },
  { name: "data", type: 1 },
];
const types = [
  { kind: Kind.i64, members: [] },
  { kind: Kind.bytes, members: [] },
  { kind: Kind.object, name: "Handle", members },
  { kind: Kind.enum, name: "Maybe", members: [], constructors: [{ name: "Some", members }] },
  { kind: Kind.virtual, members },
];
const layouts = new Layouts(types, { pointerBytes: 8, boolBytes: 1 }, () => expect.unreachable());

// The words that HashLink sets in `mark_bits`, of all those after the type word.
test.each([
  ["an object", types[2], 3, [2]],
  ["an enum", types[3], 4, [3]],
  ["an anonymous object", types[4], 7, [1, 2, 6]],
])("only the pointers of %s retain", (_, declared, length, followed) => {
  const blockType = { type: "", name: () => "", declared };
  const words = Array.from({ length: length - 1 }, (_, i) => i + 1);
  const isFollowed = (word) =>
    !slotOf({ blockType, offset: word * 8, constructor: 0 }, 8, { types, layouts }).weak;
  expect(words.filter(isFollowed)).toEqual(followed);
});
